// When criteria are judged, and what follows from a round of verdicts.

import { type Criterion, isOutdated, stateOf, type Version } from "./criteria.js";
import { PERSON } from "./state/model.js";

/** After this many rounds in a row that meet nothing new, a person is asked. */
export const MAX_IDLE_ROUNDS = 2;

export type AcceptancePart = "commands" | "trial";

/**
 * A command costs nothing, so it runs again whenever the tip moves. A tester is paid again after new work, but for the
 * user's own commits only when they ask.
 */
export function needsVerdict(criterion: Criterion, now: Version): boolean {
  const { check, verdict } = criterion;
  if (!verdict || isOutdated(criterion, now.work)) return true;
  if (verdict.by === PERSON) return false;
  const [hasMoved, isAsked] = [verdict.tip !== now.tip, verdict.repeat === true];
  return check === undefined ? hasMoved && isAsked : hasMoved || isAsked;
}

export function dueFor(part: AcceptancePart, criteria: Criterion[], now: Version): Criterion[] {
  return criteria.filter((each) => needsVerdict(each, now) && (each.check !== undefined) === (part === "commands"));
}

export function areAllMet(criteria: Criterion[], now: Version): boolean {
  return criteria.every((each) => stateOf(each) === "met" && !needsVerdict(each, now));
}

export interface RoundEnd {
  /** Met for the first time. */
  gained: Criterion[];
  /** The failures that nothing has been done about. */
  unanswered: Criterion[];
  idleRounds: number;
  next: "nothing" | "fix" | "ask";
}

/** Every criterion has a verdict on the product as it is. Undefined if that has been acted on. */
export function decideRoundEnd(criteria: Criterion[], now: Version, idleBefore: number): RoundEnd | undefined {
  const gained = criteria.filter((each) => stateOf(each) === "met" && !each.was_met);
  const failed = criteria.filter((each) => stateOf(each) === "failed");
  const unanswered = failed.filter(({ answered_at }) => answered_at !== now.work);
  if (gained.length + unanswered.length === 0 && (failed.length > 0 || idleBefore === 0)) return undefined;
  const hasGained = gained.some(({ baseline }) => baseline !== "passed");
  const idleRounds = hasGained || failed.length === 0 ? 0 : idleBefore + Number(unanswered.length > 0);
  if (unanswered.length === 0) return { gained, unanswered, idleRounds, next: "nothing" };
  return { gained, unanswered, idleRounds, next: idleRounds >= MAX_IDLE_ROUNDS ? "ask" : "fix" };
}
