// What counts as work, and whether it has landed. The Done column, `review` and the report all ask here.

import type { Goal, Result, Todo } from "./model.js";
import { isFinished, isForPerson } from "./todo.js";

/** Reviews, plans, monitors, merges of the base, todos of a plan that was not approved, and a workflow's steps that move no code. */
export function isBookkeeping({ kind, origin, result, draft }: Todo): boolean {
  if (kind !== "task") return !isForPerson({ kind });
  if (draft !== undefined) return true;
  return origin?.step === true && result?.commit === undefined && result?.pull_request === undefined;
}

/** Whether a monitor's run brought a change. One that brought none may still name the commit that it started from. */
export function movedCode({ result }: { result: Result }): boolean {
  return result.commit !== undefined && result.no_change === undefined;
}

/** Whether the account of a period tells of a todo. A monitor is in it only if it has `moved` code in that period. */
export function isWork(todo: Todo, moved: boolean): boolean {
  return todo.kind === "task" ? !isBookkeeping(todo) : todo.kind === "monitor" && moved;
}

/** Left out of the Done column and its count. */
export function isFolded(todo: Todo): boolean {
  return isFinished(todo) && isBookkeeping(todo);
}

/** How many of the done and cancelled todos are work, and how many are folded. */
export function finishedCounts({ counts, folded }: Goal): Record<"done" | "cancelled" | "folded", number> {
  // A store whose upgrade waits has counted only from the middle of its history.
  const [done, cancelled] = [Math.max(0, folded?.done ?? 0), Math.max(0, folded?.cancelled ?? 0)];
  return { done: counts.done - done, cancelled: counts.cancelled - cancelled, folded: done + cancelled };
}

/** `in_place` is a folder that loopx does not own: a shared workspace, or the caller's checkout. */
export type Outcome = "landed" | "in_place" | "pull_request" | "own_branch" | "reverted" | "no_change";

/** What has become of a todo's accepted work. Undefined if it has none. */
export function outcomeOf({ result, reverted }: Todo): Outcome | undefined {
  if (!result) return undefined;
  if (reverted) return "reverted";
  if (result.pull_request !== undefined) return "pull_request";
  if (result.branch !== undefined) return "own_branch";
  if (result.outside) return "in_place";
  if (result.commit !== undefined || result.earlier_commit_at !== undefined) return "landed";
  return result.no_change === undefined ? "in_place" : "no_change";
}

/** Work in place counts, since it has nowhere else to go. */
export function hasLanded(outcome: Outcome | null | undefined): boolean {
  return outcome === "landed" || outcome === "in_place";
}

/** When a todo last brought a commit, or else when it last reported. A monitor's quiet run does not move it. */
export function lastChangeAt({ at, earlier_commit_at }: Result): number {
  return earlier_commit_at ?? at;
}
