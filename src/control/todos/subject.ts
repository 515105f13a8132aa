import type { Todo } from "../../kernel/state/model.js";
import type { Board } from "../board.js";

/** The todo whose work a review or a gate is about. Any other todo is its own subject. */
export async function subjectOf(board: Board, todo: Todo): Promise<Todo> {
  const id = todo.reviews ?? todo.gate?.blocks[0];
  return id ? subjectOf(board, await board.todo(id)) : todo;
}
