// Done work that the user has taken off a branch with a reset or a rebase. It stays done, and is kept on a ref.
import * as z from "zod/mini";
import { SYSTEM, type Todo } from "../../kernel/state/model.js";
import type { Board } from "../board.js";
import { defineRecord } from "../records.js";
import { landedCommits } from "./deliveries.js";

/** By todo. `commits` are oldest first. */
export const REMOVED = defineRecord(
  "removed_work",
  z.object({ commits: z.array(z.string()), from: z.string(), ref: z.string() }),
);

export interface RemovedWork {
  todo_id: string;
  /** Absent where it was part of a squash. */
  commit?: string;
}

export async function commitsOfRemoved(board: Board, todo: Todo, work: RemovedWork[]): Promise<string[]> {
  const own = work.flatMap(({ todo_id, commit }) => (todo_id === todo.id && commit) || []);
  return own.length > 0 ? own : landedCommits(board, todo);
}

export async function noteRemoved(board: Board, work: RemovedWork[], from: string, ref: string): Promise<void> {
  for (const todo of await board.todos({ ids: [...new Set(work.map(({ todo_id }) => todo_id))], order: "age" })) {
    const commits = await commitsOfRemoved(board, todo, work);
    if (todo.reverted || commits.length === 0 || (await REMOVED.get(board, todo.id))?.ref === ref) continue;
    await REMOVED.put(board, todo.id, { commits, from, ref });
    const text = `Its work was taken off ${from}, and is kept at ${ref}. To bring it back: loopx merge --again`;
    await board.emit([{ type: "note_added", todo_id: todo.id, text }], SYSTEM);
  }
}
