import { TRAITS } from "../../config/agent-traits.js";
import { claimTodo, releaseClaim } from "../../control/claims/claims.js";
import { addTodo } from "../../control/todos/add.js";
import type { TodoChanges } from "../../control/todos/changes.js";
import { cancelTodo, editTodo, retryTodo } from "../../control/todos/edit.js";
import { showTodo } from "../../control/todos/list.js";
import type { TodoView } from "../../control/views/todo.js";
import { messageOf } from "../../kernel/errors.js";
import { PRIORITIES } from "../../kernel/state/model.js";
import { DEFAULT_PRIORITY, label, shortId } from "../../kernel/state/todo.js";
import { clip, oneLine } from "../../kernel/text.js";
import type { Handler } from "../bindings.js";
import type { Dashboard } from "../dashboard.js";
import { type Field, type Form, type MenuItem, newForm, noteForm, type Outcome } from "../dialog.js";
import { type State, selectedCard, selectedWorker } from "../state.js";
import { WORKER_MARKS } from "../theme.js";
import { selectTodo } from "./move.js";

const ANY_LANE = "any";
type FieldName = "text" | "detail" | "priority" | "assign" | "after" | "validate" | "run";

export function titled(id: string, text: string): string {
  return `${label(id)} ${clip(oneLine(text), 200)}`;
}

export async function claim({ session, state }: Dashboard): Promise<Outcome> {
  const card = selectedCard(state);
  if (!card) return;
  const id = card.todo_id;
  const whyNot = await claimTodo(session.with({ dryRun: true }), { id }).then(() => undefined, messageOf);
  const mine: MenuItem = {
    label: "Claim it for me",
    note: "No lane takes it until you finish or release it",
    whyNot,
    run: async () => `You hold ${label((await claimTodo(session, { id })).todo_id)}.`,
  };
  const assign = async (lane: string): Promise<string> => {
    await editTodo(session, id, { assign: lane });
    if (lane && card.column === "claimed" && card.agent === session.actor.id) await releaseClaim(session, { id });
    const { todo } = await showTodo(session, id);
    return `${label(id)} is for ${lane || "any lane"}${todo.waiting_reason ? ` (${todo.waiting_reason})` : ""}.`;
  };
  const lanes = state.overview.workers
    .filter(({ kind }) => kind === "lane")
    .map(({ name, agent, state }, index) => ({
      label: `Hand it to ${name}`,
      key: index < 9 ? String(index + 1) : undefined,
      note: `${agent}, ${WORKER_MARKS[state].word}`,
      run: () => assign(name),
    }));
  const { assigned_to } = (await showTodo(session, id)).todo;
  const anyone = assigned_to ? [{ label: "Leave it to any lane", key: "0", run: () => assign("") }] : [];
  return { kind: "menu", title: `Claim ${titled(id, card.text)}`, items: [mine, ...lanes, ...anyone], index: 0 };
}

export function claimedTodoId(state: State): string | undefined {
  if (state.focus === "lanes") return selectedWorker(state)?.claim?.todo_id;
  return selectedCard(state)?.column === "claimed" ? state.todoId : undefined;
}

export function release({ session, state }: Dashboard): Outcome | Promise<Outcome> {
  const id = claimedTodoId(state);
  const holder = state.overview.workers.find(({ claim }) => claim?.todo_id === id);
  if (!id) return;
  const run = async (): Promise<string> =>
    (await releaseClaim(session, { id })).changed ? `Released ${label(id)}.` : `Nobody holds ${label(id)} any more.`;
  if (holder?.kind === "person") return run();
  const text = `The turn of ${holder?.name ?? "its holder"} stops, and the todo goes back to the board. No slot is spent.`;
  return { kind: "confirm", title: `Release ${label(id)}?`, text, verb: "release it", run };
}

export function add(dashboard: Dashboard): Form {
  return newForm({
    title: "New todo",
    verb: "add",
    fields: todoFields(dashboard.state),
    submit: async (values) => {
      const filled = Object.fromEntries(Object.entries(changesFrom(values)).filter(([, value]) => value !== ""));
      const { todo_id, added } = await addTodo(dashboard.session, { ...filled, text: values.text });
      dashboard.set({ filter: "" });
      await selectTodo(dashboard, todo_id);
      return added ? `Added ${label(todo_id)}.` : `${label(todo_id)} says the same, so nothing was added.`;
    },
  });
}

export async function edit({ session, state }: Dashboard): Promise<Form> {
  const { todo } = await showTodo(session, state.todoId ?? "");
  const fields = todoFields(state, todo);
  return newForm({
    title: `Edit ${label(todo.todo_id)}`,
    verb: "save",
    fields,
    submit: async (values) => {
      // Only what was changed here, so that another's edit meanwhile is kept.
      const edited = fields.flatMap(({ name, value }) => (values[name] === value ? [] : [[name, values[name]]]));
      const { changed } = await editTodo(session, todo.todo_id, changesFrom(Object.fromEntries(edited)));
      return changed ? `Saved ${label(todo.todo_id)}.` : "Nothing was changed.";
    },
  });
}

export function shiftPriority(steps: number): Handler {
  return async ({ session, state }) => {
    const card = selectedCard(state);
    if (!card) return;
    const priority = PRIORITIES[PRIORITIES.indexOf(card.priority) + steps] ?? card.priority;
    const { changed } = await editTodo(session, card.todo_id, { priority });
    return `${label(card.todo_id)} is ${priority}${changed ? "" : " already"}.`;
  };
}

export function retry(dashboard: Dashboard): Outcome {
  const card = selectedCard(dashboard.state);
  return card && askToRetry(dashboard, card.todo_id, card.text);
}

export function askToRetry(dashboard: Dashboard, id: string, text: string, then?: () => Promise<void>): Form {
  const about = { title: `Retry ${titled(id, text)}`, verb: "retry", hint: "optional; the next attempt reads it" };
  return noteForm(about, async (note) => {
    await retryTodo(dashboard.session, id, note);
    await then?.();
    return `${label(id)} is back on the board, with fresh attempts.`;
  });
}

export function cancel({ session, state }: Dashboard): Outcome {
  const card = selectedCard(state);
  if (!card) return;
  return {
    kind: "confirm",
    title: `Cancel ${titled(card.todo_id, card.text)}?`,
    text: "A turn on it stops, and what depends on it is blocked until you decide.",
    verb: "cancel the todo",
    run: async () => `Cancelled ${label((await cancelTodo(session, card.todo_id)).todo_id)}.`,
  };
}

export function filter(dashboard: Dashboard): Form {
  const apply = (words: string): Promise<void> => {
    dashboard.set({ filter: oneLine(words).slice(0, 200), focus: "todos" });
    return dashboard.refresh();
  };
  return newForm({
    title: "Filter the todos",
    verb: "keep the filter",
    fields: [{ name: "words", label: "/", value: dashboard.state.filter, hint: "words, #14, P0, a lane or a role" }],
    onChange: ({ words }) => void apply(words),
    onCancel: () => void apply(""),
    submit: ({ words }) => apply(words),
  });
}

function todoFields({ overview }: State, todo?: TodoView): Field<FieldName>[] {
  const lanes = overview.workers.filter(({ kind }) => kind === "lane");
  const assigned = todo?.assigned_to ?? ANY_LANE;
  const choices = [...new Set([ANY_LANE, ...lanes.map(({ name }) => name), assigned])];
  const fields: Field<FieldName>[] = [
    { name: "text", label: "Todo", value: todo?.text ?? "", hint: "what should be done" },
    { name: "detail", label: "Detail", value: todo?.detail ?? "", hint: "anything more that the agent should know" },
    { name: "priority", label: "Priority", value: todo?.priority ?? DEFAULT_PRIORITY, choices: [...PRIORITIES] },
    { name: "assign", label: "Lane", value: assigned, choices },
    {
      name: "after",
      label: "After",
      value: todo?.after.map(shortId).join(" ") ?? "",
      hint: "todos to wait for, such as 3 4",
    },
    {
      name: "validate",
      label: "Check",
      value: todo?.validate ?? "",
      hint: "a command that must pass, beside the goal's",
    },
    { name: "run", label: "Run", value: todo?.run ?? "", hint: "a command for a shell lane, instead of an agent" },
  ];
  return todo?.run || lanes.some(({ agent }) => agent && !TRAITS[agent].prompted) ? fields : fields.slice(0, -1);
}

function changesFrom({ after, assign, ...rest }: Partial<Record<FieldName, string>>): TodoChanges {
  return { ...rest, assign: assign === ANY_LANE ? "" : assign, after: after?.split(/[\s,]+/).filter(Boolean) };
}
