import { decideRestore, decideRevert, type Revert } from "../../kernel/history/revert.js";
import { PERSON, SYSTEM, type Todo } from "../../kernel/state/model.js";
import { predecessorsOf, shortId } from "../../kernel/state/todo.js";
import type { Board } from "../board.js";
import { emitStopping } from "../claims/turn-end.js";
import { noteNewWork } from "../criteria/progress.js";

/** The todos that come after this one, or that its turn added. */
export async function successorsOf(board: Board, id: string): Promise<Todo[]> {
  const candidates = await board.todos({ containing: /[a-z0-9]+/i.exec(shortId(id))?.[0], order: "age" });
  return candidates.filter((todo) => todo.status !== "cancelled" && predecessorsOf(todo).includes(id));
}

export async function markReverted(board: Board, todoId: string, revert: Revert): Promise<void> {
  const todo = await board.todo(todoId);
  if (todo.reverted) return;
  const events = decideRevert(todo, await successorsOf(board, todoId), revert);
  await emitStopping(
    board,
    events.map((event) => ({ ...event, actor: PERSON })),
  );
  await noteNewWork(board);
}

/** Those that are cancelled for it, and could come back. */
export async function revertedTodos(board: Board): Promise<Todo[]> {
  if (board.goal.counts.cancelled === 0) return [];
  return (await board.todos({ columns: ["cancelled"], containing: "reverted" })).filter(
    ({ reverted }) => reverted?.commit,
  );
}

export type FoundRevert = Revert & { todo_id: string; isReverted: boolean };

/** Records the reverts that git shows, and those that have been taken back. */
export async function noteHandReverts(board: Board, found: FoundRevert[]): Promise<void> {
  for (const { todo_id, isReverted, ...revert } of found) {
    const todo = await board.todo(todo_id);
    if (isReverted && todo.status === "done") await markReverted(board, todo_id, revert);
    else if (!isReverted && todo.reverted && todo.status === "cancelled")
      await board.emit(decideRestore(todo, await successorsOf(board, todo_id)), SYSTEM);
  }
}
