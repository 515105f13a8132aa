import { isAgent, requirePerson } from "../../kernel/authority.js";
import { decideEdit, decideReopen } from "../../kernel/edits.js";
import { badInput, refusal } from "../../kernel/errors.js";
import { holdsOnly } from "../../kernel/gates.js";
import { decideCancel, liftHolds, requireNoCycle } from "../../kernel/graph.js";
import { isPlanGate } from "../../kernel/plan.js";
import type { Event } from "../../kernel/state/events.js";
import type { Todo } from "../../kernel/state/model.js";
import { isFinished, isForPerson, label, shortId } from "../../kernel/state/todo.js";
import { bounded, splitIds } from "../../kernel/text.js";
import { requireHolder } from "../../kernel/turn/claims.js";
import type { Board } from "../board.js";
import { targetTodo } from "../claims/claims.js";
import { emitStopping } from "../claims/turn-end.js";
import { criterionNamed } from "../criteria/records.js";
import { answerPlan } from "../plan/answer.js";
import { editStaged, stagedNamed, stagedView } from "../plan/staged.js";
import { dropDraftTodo, gateOfDraft, restoreDraftTodo } from "../plan/waiting.js";
import type { Session } from "../session.js";
import { requireAssignable } from "../team/agents.js";
import { type TodoView, todoView } from "../views/todo.js";
import { addToBoard, requireAwaitable } from "./add.js";
import { checkedEdit, type TodoChanges } from "./changes.js";
import { stillHolds } from "./put.js";

export interface TodoChanged {
  todo_id: string;
  changed: boolean;
  todo: TodoView;
}

export async function editTodo(
  session: Session,
  id: string | undefined,
  changes: TodoChanges,
  token?: string,
): Promise<TodoChanged> {
  const staged = await changeStaged(session, id, changes);
  if (staged) return staged;
  const team = changes.assign ? await session.team() : undefined;
  return change(session, id, async (board, todo) => {
    const { actor } = board;
    if (isAgent(actor)) {
      if (todo.claim?.agent !== actor.id) requirePerson(actor, "edit a todo that it does not hold");
      requireHolder(todo, actor, actor.turn?.token ?? token);
    }
    if (changes.run !== undefined || changes.validate !== undefined)
      requirePerson(actor, "set a command that the runner executes");
    if (changes.write_scopes ?? changes.criteria) requirePerson(actor, "change its todo's write scope or criteria");
    for (const name of splitIds(changes.criteria ?? []).filter(Boolean)) await criterionNamed(board, name);
    if (team && changes.assign) await requireAssignable(board, team, changes.assign);

    await board.emit(decideEdit(todo, checkedEdit(changes), actor));
    if (todo.review && !(await board.todo(todo.id)).review) await withdrawQuestions(board, todo, asksForVerdict);
    if (changes.after) await setDependencies(board, await board.todo(todo.id), changes.after);
    if (changes.note !== undefined) await addNote(board, todo, changes.note);
    if (changes.status !== undefined && changes.status !== todo.status)
      await setStatus(board, await board.todo(todo.id), changes.status, changes);
  });
}

/** A planner changes its staged todos with the same commands. Undefined if `id` names none of those. */
async function changeStaged(
  session: Session,
  id: string | undefined,
  changes: TodoChanges,
): Promise<TodoChanged | undefined> {
  if (!session.actor.turn || !(await session.read((board) => stagedNamed(board, id)))) return undefined;
  const team = await session.teamOrNone();
  return session.write(async (board) => {
    const staged = await stagedNamed(board, id);
    if (!staged) return undefined;
    const { revision } = board.goal;
    const spec = await editStaged(board, team, staged, changes);
    const status = changes.status === "cancelled" ? "cancelled" : "open";
    return {
      todo_id: spec.id,
      changed: board.goal.revision !== revision,
      todo: { ...stagedView(board, spec), status },
    };
  });
}

/** Puts a blocked, deferred or cancelled todo back on the board, with fresh attempts. */
export async function retryTodo(session: Session, id: string, note?: string): Promise<TodoChanged> {
  const result = await change(session, id, async (board, todo) => {
    await reopen(board, todo);
    if (note?.trim()) await addNote(board, todo, note);
  });
  // A file is not rolled back with the transaction, so it changes only after the commit.
  if (!session.dryRun) await (await import("../completion/scope-guard.js")).forgiveViolation(session, result.todo_id);
  return result;
}

export async function cancelTodo(session: Session, id: string, note?: string): Promise<TodoChanged> {
  const staged = await changeStaged(session, id, { status: "cancelled" });
  if (staged) return staged;
  return change(session, id, async (board, todo) => {
    requirePerson(board.actor, "cancel a todo");
    if (note?.trim()) await addNote(board, todo, note);
    await cancel(board, todo);
  });
}

/** Cancels a todo and moves its dependents to a successor: one that exists, or a new one with the same settings. */
export async function supersedeTodo(
  session: Session,
  id: string,
  by: { id: string } | { text: string },
): Promise<TodoChanged & { successor_todo_id: string }> {
  let successor_todo_id = "";
  const team = await session.team();
  const result = await change(session, id, async (board, todo) => {
    requirePerson(board.actor, "supersede a todo");
    if (isFinished(todo) || isForPerson(todo))
      throw refusal("already_finished", `${label(todo.id)} is not unfinished agent work.`, "Add a new todo.");
    const after = todo.after.filter((dependency) => todo.waiting_on.includes(dependency));
    const planGate = await gateOfDraft(board, todo);
    if (planGate) after.push(planGate.id);
    const inherited = {
      ...todo,
      kind: undefined,
      status: undefined,
      detail: undefined,
      run: undefined,
      assign: todo.assigned_to,
      after,
    };
    const name =
      "id" in by ? by.id : ((await addToBoard(board, [{ ...inherited, text: by.text }], { team }))[0]?.todo_id ?? "");
    const successor = await board.todo(name);
    if (successor.id === todo.id)
      throw badInput("bad_successor", `${label(todo.id)} cannot supersede itself.`, "Give a different text or todo.");
    requireAwaitable(successor);
    await cancel(board, todo, successor);
    await requireAcyclicFrom(board, successor.id);
    successor_todo_id = successor.id;
  });
  return { ...result, successor_todo_id };
}

export async function cancel(board: Board, todo: Todo, successor?: Todo): Promise<void> {
  if (todo.status === "cancelled") return;
  const isRejectedGate = board.goal.holds.some(({ gate_id }) => gate_id === todo.id);
  if (todo.status === "done" && !isRejectedGate)
    throw refusal("already_finished", `${label(todo.id)} is done.`, "Add a todo that undoes it.");
  if (isPlanGate(todo)) return void (await answerPlan(board, todo, { outcome: "rejected" }));
  if (todo.draft !== undefined && !successor) await dropDraftTodo(board, todo);
  else await emitStopping(board, decideCancel(todo, await board.todos({ waitingOn: todo.id }), successor));
  await withdrawQuestions(board, todo, (question) => !isPlanGate(question));
}

/** Whether this asks if another todo's finished work may land. */
export function asksForVerdict({ kind, gate }: Todo): boolean {
  return kind === "review" || gate?.cause === "review" || gate?.cause === "guard";
}

/** Cancels the reviews of a todo, and the gates about it alone, that have nothing left to decide. */
export async function withdrawQuestions(board: Board, todo: Todo, wanted: (question: Todo) => boolean): Promise<void> {
  for (const other of await board.todos({ ids: todo.waiting_on })) {
    const isAboutIt = other.reviews === todo.id || holdsOnly(other, todo.id);
    if (!isAboutIt || isFinished(other) || !wanted(other)) continue;
    await board.emit(liftHolds(other.id, [todo]));
    await withdrawQuestions(board, other, () => true);
    await emitStopping(board, decideCancel(other, await board.todos({ waitingOn: other.id })));
  }
}

function addNote(board: Board, todo: Todo, note: string): Promise<void> {
  return board.emit([{ type: "note_added", todo_id: todo.id, text: bounded("note", note) }]);
}

function change(
  session: Session,
  id: string | undefined,
  body: (board: Board, todo: Todo) => Promise<void>,
): Promise<TodoChanged> {
  return session.write(async (board) => {
    const { id: todo_id } = await targetTodo(board, id);
    const { revision } = board.goal;
    await body(board, await board.todo(todo_id));
    return { todo_id, changed: board.goal.revision !== revision, todo: todoView(board, await board.todo(todo_id)) };
  });
}

export async function reopen(board: Board, todo: Todo): Promise<void> {
  await board.emit(decideReopen(board.goal, todo, await board.todos({ ids: todo.after }), board.actor));
  if (todo.draft !== undefined && todo.status === "cancelled") await restoreDraftTodo(board, todo);
  await requireAcyclicFrom(board, todo.id);
}

async function setStatus(board: Board, todo: Todo, status: string, changes: TodoChanges): Promise<void> {
  if (status === "open") return reopen(board, todo);
  if (status === "cancelled") {
    requirePerson(board.actor, "cancel a todo");
    return cancel(board, todo);
  }
  if (status !== "blocked" && status !== "deferred") {
    const hint =
      status === "done"
        ? `Done means checked: loopx todo complete ${shortId(todo.id)} --evidence "…"`
        : "Use open, blocked, deferred or cancelled.";
    throw badInput("bad_status", `The status cannot be set to ${JSON.stringify(status)}.`, hint);
  }
  if (isFinished(todo) || isForPerson(todo))
    throw refusal("already_finished", `${label(todo.id)} cannot be ${status}.`, "Only unfinished agent work can.");
  const todo_id = todo.id;
  const until_free = (changes.after !== undefined && todo.waiting_on.length > 0) || undefined;
  const reason = changes.note ?? `${board.actor.id} blocked it.`;
  await emitStopping(board, [
    status === "blocked" ? { type: "todo_blocked", todo_id, reason } : { type: "todo_deferred", todo_id, until_free },
  ]);
}

export async function setDependencies(board: Board, todo: Todo, names: string[]): Promise<void> {
  const wanted: Todo[] = [];
  for (const name of splitIds(names.filter(Boolean))) wanted.push(await board.todo(name));
  const after = [...new Set(wanted.map(({ id }) => id))];
  if (after.join() === todo.after.join()) return;
  const events: Event[] = [{ type: "todo_edited", todo_id: todo.id, changes: { after } }];
  for (const dropped of await board.todos({
    ids: todo.after.filter((id) => !after.includes(id) && todo.waiting_on.includes(id)),
  })) {
    if (isForPerson(dropped)) requirePerson(board.actor, "stop waiting for a person");
    events.push(...liftHolds(dropped.id, [todo]));
  }
  for (const dependency of wanted.filter(({ id }) => !todo.after.includes(id))) {
    requireAwaitable(dependency);
    const asked = todo.claim?.agent === board.actor.id || undefined;
    if (stillHolds(board, dependency)) events.push({ type: "hold_added", todo_id: todo.id, on: dependency.id, asked });
  }
  await board.emit(events);
  await requireAcyclicFrom(board, todo.id);
}

async function requireAcyclicFrom(board: Board, start: string): Promise<void> {
  const edges = new Map<string, string[]>();
  for (let ids = [start]; ids.length > 0; ) {
    const todos = await board.todos({ ids });
    for (const todo of todos) edges.set(todo.id, todo.waiting_on);
    ids = todos.flatMap(({ waiting_on }) => waiting_on).filter((id) => !edges.has(id));
  }
  requireNoCycle(edges);
}
