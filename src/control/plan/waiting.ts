// A plan that waits at its gate. Its todos are on the board, marked as drafts and held by that gate.

import { badInput, refusal } from "../../kernel/errors.js";
import { decideCancel, liftHolds } from "../../kernel/graph.js";
import { afterDropping, type Draft, isPlanGate } from "../../kernel/plan.js";
import type { Event } from "../../kernel/state/events.js";
import type { Todo } from "../../kernel/state/model.js";
import { isFinished, label, shortId } from "../../kernel/state/todo.js";
import type { Board } from "../board.js";
import { draftsOf } from "../criteria/drafts.js";
import { CRITERIA } from "../criteria/records.js";
import { askAboutCommands, stillHolds } from "../todos/put.js";

export interface WaitingPlan extends Draft {
  gate: Todo;
  /** The todo whose turn wrote it. */
  planning: Todo;
  todos: Todo[];
}

/** Oldest first. */
export async function openPlanGates(board: Board): Promise<Todo[]> {
  if (board.goal.counts.asking === 0) return [];
  return (await board.todos({ columns: ["asking"], order: "age" })).filter(isPlanGate);
}

export async function planAt(board: Board, gate: Todo): Promise<WaitingPlan> {
  const planning = await board.todo(gate.draft ?? "");
  const held = await board.todos({ waitingOn: gate.id, order: "age" });
  const todos = held.filter((todo) => todo.draft === planning.id && !isFinished(todo));
  return { gate, planning, todos, criteria: await draftsOf(board, planning.id) };
}

/** The plan that a person names by its gate or its planning todo, or else the only one that waits. */
export async function waitingPlan(board: Board, name?: string): Promise<WaitingPlan> {
  const id = name === undefined ? undefined : (await board.todo(name)).id;
  const gates = await openPlanGates(board);
  const [gate, ...more] = gates.filter((each) => id === undefined || each.id === id || each.draft === id);
  if (gate && more.length > 0) {
    const message = `Plans wait at the gates ${gates.map((each) => label(each.id)).join(", ")}.`;
    throw badInput("todo_required", message, `Name one, as in loopx plan --show ${shortId(gate.id)}`);
  }
  if (gate) return planAt(board, gate);
  const unfinished = await board.todos({ columns: ["ready", "claimed", "waiting", "blocked"] });
  const coming = unfinished.find((todo) => todo.plan && (id ?? todo.id) === todo.id);
  if (coming) {
    const hint = coming.claim ? "Its planner is at work." : `See why with loopx todo show ${shortId(coming.id)}`;
    throw refusal("no_plan", `The plan of ${label(coming.id)} is not written yet.`, hint);
  }
  const where = id === undefined ? "for approval" : `at ${label(id)}`;
  throw refusal("no_plan", `No plan waits ${where}.`, 'Ask for one with loopx plan "what you want"');
}

/** The open gate of the plan that a todo is a draft of. */
export async function gateOfDraft(board: Board, { draft }: Todo): Promise<Todo | undefined> {
  return draft === undefined ? undefined : (await openPlanGates(board)).find((gate) => gate.draft === draft);
}

export async function holdInPlan(board: Board, gate: Todo, todo: Todo): Promise<void> {
  const after = todo.after.filter((id) => id !== gate.id);
  await board.emit([
    { type: "todo_edited", todo_id: todo.id, changes: { draft: gate.draft, after } },
    { type: "hold_added", todo_id: todo.id, on: gate.id },
  ]);
}

/** A person's new todo belongs to a waiting plan if it comes after that plan or a todo of it, or serves its criteria. */
export async function joinWaitingPlans(board: Board, ids: string[]): Promise<void> {
  const gates = await openPlanGates(board);
  for (const id of gates.length > 0 ? ids : []) {
    const todo = await board.todo(id);
    const related = (await board.todos({ ids: todo.after })).map(({ draft }) => draft);
    for (const criterion of todo.criteria ?? []) related.push((await CRITERIA.get(board, criterion))?.draft);
    const gate = gates.find(({ draft }) => related.includes(draft));
    if (gate && !isFinished(todo)) await holdInPlan(board, gate, todo);
  }
}

/** Tells a person who adds a todo while a plan waits whether it starts now or with the plan. */
export async function placeInPlan(board: Board, id: string): Promise<string | false> {
  const [first] = await openPlanGates(board);
  if (!first) return false;
  const gate = await gateOfDraft(board, await board.todo(id));
  if (gate) return `It is part of the plan that waits at gate ${label(gate.id)}.`;
  return `It does not wait for the plan at gate ${label(first.id)}. A todo that is added with --after ${shortId(first.id)} does.`;
}

/** Takes a todo out of a waiting plan. The plan's other todos go on without it, and any other that waits is blocked. */
export async function dropDraftTodo(board: Board, todo: Todo): Promise<void> {
  const waiters = await board.todos({ waitingOn: todo.id });
  const isSibling = ({ draft }: Todo): boolean => draft === todo.draft;
  const holding = (await board.todos({ ids: todo.after })).filter((earlier) => stillHolds(board, earlier));
  const rewired = waiters
    .filter(isSibling)
    .flatMap((waiter): Event[] => [
      ...liftHolds(todo.id, [waiter]),
      { type: "todo_edited", todo_id: waiter.id, changes: { after: afterDropping(waiter, todo) } },
      ...holding.map(({ id }): Event => ({ type: "hold_added", todo_id: waiter.id, on: id })),
    ]);
  await board.emit([
    ...rewired,
    ...decideCancel(
      todo,
      waiters.filter((waiter) => !isSibling(waiter)),
    ),
  ]);
}

/** A dropped draft that is retried goes back into its plan, or once that is answered, becomes an ordinary todo. */
export async function restoreDraftTodo(board: Board, todo: Todo): Promise<void> {
  const gate = await gateOfDraft(board, todo);
  if (gate) return holdInPlan(board, gate, todo);
  await board.emit([{ type: "todo_edited", todo_id: todo.id, changes: { draft: null } }]);
  await askAboutCommands(board, todo);
}
