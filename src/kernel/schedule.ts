import type { Shortage } from "./quota.js";
import { holdOn } from "./routing.js";
import type { Goal, Todo, Turn } from "./state/model.js";
import { label } from "./state/todo.js";

export type RunState = "eligible" | "waiting" | "operator_gate" | "throttled" | "paused" | "done";

const FIRST_BACKOFF_SECONDS = 30;
const LONGEST_BACKOFF_SECONDS = 900;
const MAX_PLANNING_ROUNDS = 3;

export interface RunFacts {
  agent: string;
  held?: Todo;
  next?: Todo;
  shortage?: Shortage;
}

export interface Decision {
  should_run: boolean;
  state: RunState;
  reason: string;
  todo?: Todo;
}

function unfinishedCount(goal: Goal): number {
  const { ready, claimed, waiting, blocked, deferred } = goal.counts;
  return ready + claimed + waiting + blocked + deferred;
}

/** How many agent todos are left, monitors aside. */
export function todosLeft(goal: Goal): number {
  return unfinishedCount(goal) - goal.unfinished_monitors;
}

export function isDrained(goal: Goal): boolean {
  return todosLeft(goal) === 0;
}

export function decideShouldRun(goal: Goal, { agent, held, next, shortage }: RunFacts): Decision {
  const no = (state: RunState, reason: string): Decision => ({ should_run: false, state, reason });
  if (held) return { should_run: true, state: "eligible", reason: `${agent} holds ${label(held.id)}.`, todo: held };
  if (goal.paused) return no("paused", "The goal is paused.");
  if (next && !shortage)
    return { should_run: true, state: "eligible", reason: `${label(next.id)} is ready.`, todo: next };
  const hold = holdOn(goal, {}, agent);
  if (hold && !next) return no("operator_gate", `Gate ${label(hold.gate_id)} holds ${hold.agent ?? "the goal"}.`);
  if (next && shortage) return no("throttled", shortage.reason);
  if (unfinishedCount(goal) === 0) return no("done", "No agent todo is left.");
  const { ready, claimed, blocked, asking, waiting } = goal.counts;
  if (ready + claimed === 0 && (blocked > 0 || (asking > 0 && waiting > 0)))
    return no("operator_gate", "What is left waits for a person.");
  return no("waiting", ready > 0 ? `No ready todo is free for ${agent}.` : "No todo is ready yet.");
}

/** Names a hint: the board's revision, and how many hints the agent has acknowledged since the board changed. */
export type HintMark = { revision: number; streak: number };

export interface Hint {
  id: string;
  action: "run_now" | "backoff" | "wait_for_slot" | "wait_until_due" | "stop";
  next_wake_seconds: number;
}

export function decideHint(
  goal: Goal,
  decision: Decision,
  facts: {
    now: number;
    acknowledged?: HintMark;
    slotFreesAt?: number;
    dueAt?: number;
    lastTurn?: Turn;
    blockedUntil?: number;
  },
): Hint {
  const { acknowledged, now, slotFreesAt, dueAt, lastTurn, blockedUntil = 0 } = facts;
  const streak = acknowledged?.revision === goal.revision ? acknowledged.streak + 1 : 0;
  const id = `hint_${goal.revision}_${streak}`;
  const until = (time: number): number => Math.max(1, Math.ceil((time - now) / 1000));
  const backoff = Math.min(FIRST_BACKOFF_SECONDS * 2 ** streak, LONGEST_BACKOFF_SECONDS);
  // The agent has just said that this todo must wait, so running it again at once would only use up turns.
  const restsUntil = lastTurn?.ending === "waiting" ? lastTurn.ended_at + FIRST_BACKOFF_SECONDS * 1000 : 0;
  if (restsUntil > now) return { id, action: "backoff", next_wake_seconds: until(restsUntil) };
  if (decision.should_run && blockedUntil > now)
    return { id, action: "backoff", next_wake_seconds: until(blockedUntil) };
  if (decision.should_run) return { id, action: "run_now", next_wake_seconds: 0 };
  if (decision.state === "done") return { id, action: "stop", next_wake_seconds: backoff };
  if (decision.state === "throttled" && slotFreesAt)
    return { id, action: "wait_for_slot", next_wake_seconds: until(slotFreesAt) };
  const onlyDeferred = unfinishedCount(goal) === goal.counts.deferred;
  if (decision.state === "waiting" && dueAt && (onlyDeferred || until(dueAt) <= backoff)) {
    return { id, action: "wait_until_due", next_wake_seconds: until(dueAt) };
  }
  return { id, action: "backoff", next_wake_seconds: backoff };
}

export function parseHintId(id: string): HintMark | undefined {
  const match = /^hint_(\d{1,12})_(\d{1,12})$/.exec(id);
  return match ? { revision: Number(match[1]), streak: Number(match[2]) } : undefined;
}

export function isNewerHint(hint: HintMark, than: HintMark | undefined): boolean {
  return !than || hint.revision > than.revision || (hint.revision === than.revision && hint.streak > than.streak);
}

export function needsPlanning(goal: Goal): boolean {
  const { rounds, new_work } = goal.planning;
  if (goal.paused || !isDrained(goal) || rounds >= MAX_PLANNING_ROUNDS) return false;
  return new_work || (rounds === 0 && goal.counts.done + goal.counts.cancelled === 0);
}
