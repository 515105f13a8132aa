// The one rule by which reported work becomes done, whichever command, lane or program reports it.

import { refusal } from "../errors.js";
import type { Decided } from "../state/events.js";
import { combined, flakeFlag } from "../state/findings.js";
import type { Inspection } from "../state/inspection.js";
import type { Carried, Ending, Goal, Report, Result, Review, Todo, Usage, Validation } from "../state/model.js";
import { SYSTEM } from "../state/model.js";
import { label, shortId } from "../state/todo.js";
import type { CheckedUnder } from "./checks.js";
import { checksFor, rulesTightened } from "./checks.js";
import { isClaimed } from "./claims.js";
import { decideTurnEnd } from "./endings.js";
import { heldReason, isHeld } from "./guard.js";
import { wholeAccount } from "./whole-account.js";
import { changesNoFile, turnKind } from "./work.js";

type Location = Pick<Result, "commit" | "branch" | "pull_request" | "outside">;

export type Delivery =
  /** Nothing is landed. With `awaited`, dependents wait until `commit` reaches the integration branch. */
  | ({ to: "in_place" | "own_branch"; awaited?: boolean } & Location)
  /** With `evidence`, the guard holds the work, and a person is shown that and asked in place of a reviewer. */
  | { to: "review"; ref: string; role?: string; evidence?: string }
  /** The integration branch is about to move from `old` to `new`. */
  | { to: "queue"; old: string; new: string; carried?: Carried }
  /** It has moved, so nothing can object any more. */
  | { to: "landed"; commit: string };

export interface Completion {
  report: Report;
  validation?: Validation;
  /** Absent without a worktree. */
  inspection?: Inspection;
  /** Absent when no check was run. */
  checkedUnder?: CheckedUnder;
  delivery: Delivery;
  usage?: Usage;
  /** Successors that were added outside a turn, and so were never staged. */
  successors?: string[];
  /** When a todo with a cadence is next due, if not one cadence from now. */
  dueAt?: number;
  /** The author, for a todo that is completed with no claim: a person's review, or a landing found after a restore. */
  by?: string;
}

/** Why work cannot be accepted. A runner ends the turn with `ending`; a direct write-back is refused with `code`. */
export interface Objection {
  ending: Ending;
  reason: string;
  code: string;
  hint: string;
}

/** What has happened to a claimed todo that its holder must stop for. */
export function interruptionOf({ id, claim, waiting_on }: Todo): Objection | undefined {
  if (waiting_on.length > 0) {
    const reason = `${label(id)} waits for ${waiting_on.map(label).join(", ")}.`;
    const hint = "Stop here; it comes back to the board once that is settled.";
    return { ending: claim?.asked ? "asked" : "stopped", code: "not_ready", reason, hint };
  }
  if (!claim?.outdated) return undefined;
  const reason = `${label(id)} was edited after this work began, so the work does not count for it.`;
  const again = `Read it with loopx todo show ${shortId(id)}, then claim it again and do what it asks.`;
  return { ending: "stopped", code: "todo_changed", reason, hint: claim.supervised ? "End your turn now." : again };
}

/** An interruption, rules that were tightened while the work was judged, a failed check, or the guard. */
export function objectionTo({ policy }: Goal, todo: Todo, work: Completion): Objection | undefined {
  const { validation, checkedUnder = { checks: [], policy }, delivery } = work;
  if (delivery.to === "landed" || !todo.claim) return undefined;
  const interruption = interruptionOf(todo);
  const kind = turnKind(todo);
  // A step that lands nothing is judged by its workflow.
  if (interruption || changesNoFile(todo) || (kind === "step" && delivery.to !== "queue")) return interruption;
  const routed: Todo = delivery.to === "queue" ? { ...todo, land: "branch" } : todo;
  const required = checksFor(policy, routed, checkedUnder.paths?.length !== 0);
  if (rulesTightened(policy, required, checkedUnder) || (!validation && required.length > 0)) {
    const reason = "The checks changed while it was validated, so it must be validated again.";
    return { ending: "stopped", code: "checks_changed", reason, hint: "The claim is still yours: write back again." };
  }
  const isAsking = delivery.to === "review" && delivery.evidence !== undefined;
  if (work.inspection && !isAsking && validation?.passed !== false && isHeld(policy, todo, work.inspection))
    return { ending: "failed", code: "held", reason: heldReason(work.inspection), hint: "Fix it, and report again." };
  if (validation?.passed !== false) return undefined;
  const reason = `Validation failed: ${validation.commands.at(-1)}`;
  return { ending: "failed", code: "validation_failed", reason, hint: "Fix it, and write back again." };
}

/**
 * The events that record the evidence, spend the slot, close the todo and free its `dependents`. Work that goes to a
 * review or into the queue is only recorded here, and comes back once it has landed.
 */
export function decideCompletion(goal: Goal, todo: Todo, dependents: Todo[], work: Completion, now: number): Decided[] {
  const { report, validation, delivery, usage } = work;
  const { id: todo_id, claim, review } = todo;
  const objection = objectionTo(goal, todo, work);
  if (objection) throw refusal(objection.code, objection.reason, objection.hint);
  const inspection = inspectionOf(todo, work);

  // Any lane may land approved work or settle a landing. The credit is the author's.
  const actor = work.by ?? (review?.state === "approved" ? review.author : claim?.agent) ?? SYSTEM;
  const endTurn = (ending: Ending, quiet = false): Decided[] =>
    isClaimed(todo)
      ? decideTurnEnd(goal, todo, { ending, usage, now, quiet }).map((event) => ({ ...event, actor: claim?.agent }))
      : [];

  if (delivery.to === "queue") {
    const landing = {
      old: delivery.old,
      new: delivery.new,
      carried: delivery.carried,
      report,
      validation,
      inspection,
      usage,
    };
    return [{ type: "landing_recorded", todo_id, landing, actor }];
  }
  if (delivery.to === "review") {
    const saved = { ref: delivery.ref, agent: actor, text: todo.text };
    const pending: Review = {
      state: "pending",
      rounds: review?.rounds ?? 0,
      author: actor,
      ref: saved.ref,
      report,
      inspection,
      allowed: review?.allowed,
    };
    return [
      { type: "work_saved", todo_id, saved },
      { type: "review_changed", todo_id, review: pending },
      ...endTurn("in_review"),
    ];
  }

  const { to, awaited, ...location } = { awaited: false, ...delivery };
  const successors = [...(claim?.staged ?? []).map(({ id }) => id), ...(work.successors ?? [])];
  const { no_change, changes_checks, last_message } = report;
  const earlier = location.commit || todo.reverted ? undefined : todo.result;
  const result = {
    by: actor,
    at: now,
    token: claim?.token,
    validation,
    inspection,
    ...location,
    earlier_commit_at: earlier?.commit ? earlier.at : earlier?.earlier_commit_at,
    no_change,
    changes_checks,
    last_message,
    successors,
  };
  const events: Decided[] = [
    { type: "work_accepted", todo_id, evidence: wholeAccount(report), result, landed: to === "landed", actor },
    ...endTurn(report.kind, todo.kind === "monitor" && no_change !== undefined && successors.length === 0),
  ];
  if (review) events.push({ type: "review_changed", todo_id, review: null, actor });
  if (todo.cadence_seconds) {
    events.push({
      type: "todo_deferred",
      todo_id,
      until: work.dueAt ?? now + todo.cadence_seconds * 1000,
      actor: SYSTEM,
    });
  } else if (report.kind === "done") {
    events.push({ type: "todo_completed", todo_id, actor });
    if (awaited && location.commit)
      events.push({ type: "commit_awaited", todo_id, commit: location.commit, actor: SYSTEM });
    else for (const { id } of dependents) events.push({ type: "hold_lifted", todo_id: id, on: todo_id, actor: SYSTEM });
  }
  return events;
}

/** What the board keeps of the work: its own findings, a flake, and the flags of what the todo delivered before. */
export function inspectionOf(
  todo: Todo,
  { inspection, validation }: Pick<Completion, "inspection" | "validation">,
): Inspection | undefined {
  const flake = validation?.flaky ? { flags: [flakeFlag(validation.flaky)] } : undefined;
  const earlier = todo.cadence_seconds || todo.reverted ? undefined : todo.result?.inspection;
  if (!inspection && !flake && !earlier) return undefined;
  const own = inspection ?? { checked_in: "in_place", proof: "passed" };
  return { ...own, ...combined([earlier, inspection, flake]), ...(!validation && { proof: "unchecked" }) };
}
