import * as z from "zod/mini";
import type { QueueEntry } from "../../kernel/state/model.js";
import type { ClaimedTodo } from "../../kernel/turn/claims.js";
import { isClaimed } from "../../kernel/turn/claims.js";
import type { QueuedTodo, QueueView } from "../../kernel/turn/queue.js";
import { queueOf } from "../../kernel/turn/queue.js";
import type { Board } from "../board.js";
import { endTurn } from "../claims/turn-end.js";
import { completeWork } from "../completion/complete.js";
import { defineLiveRow } from "../records.js";
import { forgetTry } from "./base-sync.js";
import { applyCarry } from "./carried.js";

const CHECK_TIMES = defineLiveRow("check_time", z.object({ ms: z.number() }));
const USUAL = "usual";

/** The board's part of a turn's view of the queue. */
export async function readQueue(
  board: Board,
  { claim: { queue: entry } }: ClaimedTodo,
): Promise<Pick<QueueView, "entry" | "ahead" | "usualCheckMs">> {
  const ahead = queueOf(await board.claimed()).filter(({ claim }) => !entry || claim.queue.position < entry.position);
  return { entry, ahead, usualCheckMs: await usualCheckMs(board) };
}

export async function usualCheckMs(board: Board): Promise<number | undefined> {
  return (await CHECK_TIMES.get(board, USUAL))?.ms;
}

/** How long validation last took, by which the queue tells a slow entry from a hung one. */
export function noteCheckTime(board: Board, ms: number): void {
  CHECK_TIMES.set(board, USUAL, { ms: Math.round(ms) });
}

/** `stack` says what the work was rebased onto and what it became, for the entries behind it to build on. */
export type QueueMove =
  { join: { expected_ms?: number } } | { stack: { onto: string; head: string }; waits?: true } | "leave";

export async function moveInQueue(board: Board, todo: ClaimedTodo, move: QueueMove): Promise<void> {
  const { queue } = (await board.stillClaimed(todo)).claim;
  const change = (entry: QueueEntry | null): Promise<void> =>
    board.emit([{ type: "queue_changed", todo_id: todo.id, entry }]);
  if (move !== "leave" && "join" in move) await change({ position: board.goal.counters.queue + 1, ...move.join });
  // An entry that has been overtaken stays out until it joins again.
  else if (queue)
    await change(move === "leave" ? null : { ...queue, waits: move.waits, stack: { ...move.stack, since: board.now } });
}

/** Takes another's entry out of the queue, unless it has moved since it was seen. Returns whether it did. */
export async function overtake(board: Board, seen: QueuedTodo): Promise<boolean> {
  const { claim } = await board.todo(seen.id);
  if (claim?.landing || JSON.stringify(claim?.queue) !== JSON.stringify(seen.claim.queue)) return false;
  await board.emit([{ type: "queue_changed", todo_id: seen.id, entry: null }]);
  return true;
}

/** Closes the claim of a recorded landing, if nobody else has. */
export async function finishLanding(board: Board, seen: ClaimedTodo, landed: boolean, branch: string): Promise<void> {
  const todo = await board.todo(seen.id);
  if (!isClaimed(todo) || todo.claim.token !== seen.claim.token || !todo.claim.landing) return;
  const { report, validation, inspection, usage, new: commit, carried } = todo.claim.landing;
  const setback = { ending: "setback", reason: `${branch} moved under it.`, usage, actor: todo.claim.agent } as const;
  if (!landed) return endTurn(board, todo, setback);
  await completeWork(board, todo, { report, validation, inspection, usage, delivery: { to: "landed", commit } });
  if (todo.merge) await forgetTry(board);
  if (carried) await applyCarry(board, carried);
}
