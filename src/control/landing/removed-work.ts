// Done work that the user has taken off a branch with a reset or a rebase. It stays done, and is kept on a ref.

import * as z from "zod/mini";
import { SYSTEM, type Todo } from "../../kernel/state/model.js";
import { shortId } from "../../kernel/state/todo.js";
import type { Board } from "../board.js";
import { noteNewWork } from "../criteria/progress.js";
import { defineRecord } from "../records.js";
import { landedCommits } from "./deliveries.js";

/** By todo. `commits` are oldest first. */
export const REMOVED = defineRecord(
  "removed_work",
  z.object({
    commits: z.array(z.string()),
    from: z.string(),
    ref: z.string(),
    at: z.number(),
    partly: z.optional(z.boolean()),
  }),
);

export interface RemovedWork {
  todo_id: string;
  /** Absent where it was part of a squash. */
  commit?: string;
  /** A squash has some of it. */
  partly?: boolean;
}

/** How long removed work is listed, and is brought back by `merge --again`. Its ref stays. */
const LISTED_MS = 7 * 86_400_000;

export function isRecent(board: Board, at: number): boolean {
  return board.now - at < LISTED_MS;
}

/** By todo, in the order of their landing. */
export async function recentlyRemoved(board: Board): ReturnType<typeof REMOVED.all> {
  const recent = new Map([...(await REMOVED.all(board))].filter(([, { at }]) => isRecent(board, at)));
  const todos = recent.size > 0 ? await board.todos({ ids: [...recent.keys()] }) : [];
  const place = new Map(todos.map(({ id, result }) => [id, result?.at ?? 0]));
  return new Map([...recent].sort(([a], [b]) => (place.get(a) ?? 0) - (place.get(b) ?? 0)));
}

export function describeRemoval({ from, partly }: { from: string; partly?: boolean }): string {
  return partly ? `${from} has a squash with only part of it, or none` : `taken off ${from}`;
}

export async function commitsOfRemoved(board: Board, todo: Todo, work: RemovedWork[]): Promise<string[]> {
  const own = work.flatMap(({ todo_id, commit }) => (todo_id === todo.id && commit) || []);
  return own.length > 0 ? own : landedCommits(board, todo);
}

export async function noteRemoved(board: Board, work: RemovedWork[], from: string, ref: string): Promise<void> {
  for (const todo of await board.todos({ ids: [...new Set(work.map(({ todo_id }) => todo_id))], order: "age" })) {
    const commits = await commitsOfRemoved(board, todo, work);
    if (todo.reverted || commits.length === 0 || (await REMOVED.get(board, todo.id))?.ref === ref) continue;
    const partly = work.some((each) => each.todo_id === todo.id && each.partly) || undefined;
    await REMOVED.put(board, todo.id, { commits, from, ref, at: board.now, partly });
    await noteNewWork(board);
    const text = `Its work is left out (${describeRemoval({ from, partly })}), and is kept at ${ref}. To bring it back: loopx merge --only ${shortId(todo.id)}`;
    await board.emit([{ type: "note_added", todo_id: todo.id, text }], SYSTEM);
  }
}
