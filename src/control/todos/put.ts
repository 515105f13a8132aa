import { type Status, SYSTEM, type Todo, type TodoSpec } from "../../kernel/state/model.js";
import { isFinished, label, shortId } from "../../kernel/state/todo.js";
import type { Board } from "../board.js";
import { openGate } from "../gates/open-gate.js";

/** Puts checked todos on the board, each waiting for what is unfinished. */
export async function putOnBoard(
  board: Board,
  specs: TodoSpec[],
  options: { statuses?: Map<string, Status | undefined>; by?: string } = {},
): Promise<void> {
  const { statuses, by } = options;
  const isOver = (id: string): boolean => isFinished({ status: statuses?.get(id) ?? "open" });
  const batch = new Set(specs.map(({ id }) => id));
  const outside = await board.todos({ ids: specs.flatMap(({ after }) => after.filter((id) => !batch.has(id))) });
  const holding = new Set(outside.filter((todo) => stillHolds(board, todo)).map(({ id }) => id));
  for (const spec of specs) {
    const waiting_on = isOver(spec.id)
      ? []
      : spec.after.filter((id) => holding.has(id) || (batch.has(id) && !isOver(id)));
    const seq = Number(shortId(spec.id));
    await board.emit(
      [{ type: "todo_added", todo_id: spec.id, spec, seq, waiting_on, status: statuses?.get(spec.id) }],
      by,
    );
  }
  // The gate of a plan covers the commands of its todos.
  for (const spec of specs) if (spec.draft === undefined) await askAboutCommands(board, spec);
}

export async function askAboutCommands(board: Board, { id, proposed }: TodoSpec): Promise<void> {
  if (!proposed) return;
  const commands = Object.entries(proposed).map(([flag, command]) => `--${flag.replace("_", "-")} ${command}`);
  const question = `May ${label(id)} run what an agent proposed? ${commands.join("  ")}`;
  await openGate(board, question, { blocks: [id], cause: "command" }, { by: SYSTEM });
}

export function stillHolds(board: Board, todo: Todo): boolean {
  return !isFinished(todo) || board.goal.awaited_commits.some(({ todo_id }) => todo_id === todo.id);
}
