import { refusal } from "../../kernel/errors.js";
import { redact } from "../../kernel/privacy.js";
import type { GateScope, Todo, TodoSpec } from "../../kernel/state/model.js";
import { identityOf, isFinished, label, newSpec, todoId } from "../../kernel/state/todo.js";
import type { Board } from "../board.js";

export interface GateExtras extends Partial<Pick<TodoSpec, "detail" | "priority" | "origin" | "draft">> {
  /** Who asks, if not the caller. */
  by?: string;
}

/** Opens a gate and puts its holds in place, unless the same question is open already. */
export async function openGate(
  board: Board,
  question: string,
  gate: GateScope,
  extras: GateExtras = {},
): Promise<{ gate: Todo; added: boolean }> {
  const { by = board.actor.id, ...rest } = extras;
  const seq = board.goal.counters.todo + 1;
  const spec = newSpec(todoId(seq), "gate", redact(question, board.paths), { ...rest, gate });
  const [existing] = await board.todos({ identities: [identityOf(spec)], columns: ["asking"] });
  if (existing) return { gate: existing, added: false };

  await board.emit([{ type: "todo_added", todo_id: spec.id, spec, seq, waiting_on: [] }], by);
  for (const id of gate.blocks) {
    const todo = await board.todo(id);
    if (isFinished(todo))
      throw refusal(
        "already_finished",
        `${label(id)} is ${todo.status}, so a gate cannot hold it.`,
        "Leave it out of --blocks.",
      );
    await board.emit(
      [{ type: "hold_added", todo_id: id, on: spec.id, asked: todo.claim?.agent === by || undefined }],
      by,
    );
  }
  return { gate: await board.todo(spec.id), added: true };
}
