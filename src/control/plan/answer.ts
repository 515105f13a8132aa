// What follows from a person's answer at a plan's gate.

import { type Answer, decideAnswer } from "../../kernel/gates.js";
import { decideCancel } from "../../kernel/graph.js";
import type { Todo } from "../../kernel/state/model.js";
import { newSpec, todoId } from "../../kernel/state/todo.js";
import type { Board } from "../board.js";
import { emitStopping } from "../claims/turn-end.js";
import { approveDrafts, dropDrafts } from "../criteria/drafts.js";
import { allCriteria } from "../criteria/records.js";
import { putOnBoard } from "../todos/put.js";
import { documentOf } from "./document.js";
import { planAt, type WaitingPlan } from "./waiting.js";

/** Answers an open plan gate. After a rejection with a note, this returns the todo for the next draft. */
export async function answerPlan(board: Board, gate: Todo, answer: Answer): Promise<string | undefined> {
  const plan = await planAt(board, gate);
  await emitStopping(
    board,
    decideAnswer(board.goal, gate, await board.todos({ waitingOn: gate.id }), board.actor, answer),
  );
  if (answer.outcome === "approved") return void (await adopt(board, plan));
  const { planning, todos } = plan;
  for (const todo of todos) {
    const others = (await board.todos({ waitingOn: todo.id })).filter(({ draft }) => draft !== planning.id);
    await emitStopping(board, decideCancel(todo, others));
  }
  await dropDrafts(board, planning.id);
  if (answer.note === undefined || !planning.plan) return undefined;

  const { text, detail, for_role, assigned_to, priority, notes, plan: request } = planning;
  const earlier = [...(request.rejected?.earlier ?? []), request.rejected?.note ?? [], ...notes.map((n) => n.text)];
  const rejected = { note: answer.note, draft: JSON.stringify(documentOf(board, plan)), earlier: earlier.flat() };
  const id = todoId(board.goal.counters.todo + 1);
  await putOnBoard(board, [
    newSpec(id, "plan", text, { detail, for_role, assigned_to, priority, plan: { ...request, rejected } }),
  ]);
  return id;
}

async function adopt(board: Board, { planning, todos }: WaitingPlan): Promise<void> {
  await approveDrafts(board, planning.id, { byPerson: true });
  const known = (await allCriteria(board)).map(({ id }) => id);
  for (const { id, criteria = [] } of todos) {
    const served = criteria.filter((criterion) => known.includes(criterion));
    if (served.length < criteria.length)
      await board.emit([{ type: "todo_edited", todo_id: id, changes: { criteria: served } }]);
  }
}
