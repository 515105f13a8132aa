import type { Todo } from "../kernel/model.js";
import { clip } from "../kernel/text.js";
import { shortId } from "../kernel/todo.js";
import type { Board } from "./board.js";

export interface UserAction {
  todo_id: string;
  kind: "gate" | "reminder" | "blocked";
  text: string;
  command: string;
}

/** What waits for a person, each with the command that settles it. */
export async function userActions(board: Board, limit: number, textBytes: number): Promise<UserAction[]> {
  return (await todosForPerson(board, limit)).map((todo) => {
    const kind = todo.kind === "gate" || todo.kind === "reminder" ? todo.kind : "blocked";

    const text = kind === "blocked" ? `${clip(todo.text, textBytes / 2)}: ${todo.blocked_reason}` : todo.text;
    return { todo_id: todo.id, kind, text: clip(text, textBytes), command: commandToSettle(kind, todo.id) };
  });
}

/** Open gates, rejected gates that still hold work, and blocked todos. */
export async function todosForPerson(board: Board, limit: number): Promise<Todo[]> {
  const rejected = board.goal.holds.filter((hold) => hold.rejected).map(({ gate_id }) => gate_id);
  return [
    ...(await board.todos({ columns: ["asking"], limit })),
    ...(await board.todos({ ids: rejected })),
    ...(await board.todos({ columns: ["blocked"], limit: 2 * limit })).filter((todo) => !todo.until_free),
  ].slice(0, limit);
}

export function commandToSettle(kind: UserAction["kind"], todoId: string): string {
  const verb = { gate: "gate approve", reminder: "todo complete", blocked: "todo retry" }[kind];
  return `loopx ${verb} ${shortId(todoId)}`;
}
