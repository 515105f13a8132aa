import { decideRevert, type Revert } from "../../kernel/history/revert.js";
import { PERSON, SYSTEM, type Todo } from "../../kernel/state/model.js";
import { predecessorsOf, shortId } from "../../kernel/state/todo.js";
import type { Board } from "../board.js";
import { emitStopping } from "../claims/turn-end.js";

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
}

/** Records the reverts that git shows, and the reverts of those. */
export async function noteHandReverts(
  board: Board,
  found: (Revert & { todo_id: string; isReverted: boolean })[],
): Promise<void> {
  for (const { todo_id, isReverted, ...revert } of found) {
    const { status, reverted } = await board.todo(todo_id);
    if (isReverted && status === "done") await markReverted(board, todo_id, revert);
    else if (!isReverted && reverted && status === "cancelled")
      await board.emit([{ type: "work_restored", todo_id }], SYSTEM);
  }
}
