// Opens the criteria's page, and judges, adds, edits and removes from it.
import { addCriterion, editCriterion, removeCriterion } from "../../control/criteria/edit.js";
import { type ServedCriterion, servedCriteria } from "../../control/criteria/outcome.js";
import { giveVerdict } from "../../control/criteria/verdict.js";
import { notableAmong } from "../../control/criteria/words.js";
import { criterionLabel } from "../../kernel/criteria.js";
import { label } from "../../kernel/state/todo.js";
import { headline } from "../../kernel/text.js";
import { directionOf, selectTodo, show } from "../actions/move.js";
import type { Dashboard } from "../dashboard.js";
import { type Field, newForm, type Outcome } from "../dialog.js";
import { bodyOf } from "../layout.js";
import { openTodo } from "../pages/todo.js";
import { markOf } from "../theme.js";
import { CriteriaView } from "./view.js";

const DETAIL_STEP = 3;

/** It opens on the criterion that the review has selected or the todo serves, or else on the first that needs a look. */
export async function open(dashboard: Dashboard): Promise<void> {
  const { session, state } = dashboard;
  const { page: back, todoId } = state;
  const all = await servedCriteria(session);
  const served = all.find(({ todos }) => back?.kind === "todo" && todos.some(({ todo_id }) => todo_id === todoId));
  const start = back?.review?.selected?.criterion ?? served ?? notableAmong(all)[0];
  const reload = async (): Promise<undefined> => {
    const fresh = await servedCriteria(session);
    const { page } = dashboard.state;
    if (page?.reload === reload && page.criteria) show(dashboard, page.criteria.updated(fresh));
  };
  const criteria = new CriteriaView([]).updated(all, start?.criterion_id);
  // A todo's page acts on the selection, which this page can move.
  const page = { kind: "criteria", title: "Criteria", criteria, reload, top: 0, back: back?.review && back } as const;
  dashboard.set({ page, inbox: undefined });
}

export function scrollDetail(dashboard: Dashboard, key: string): void {
  const { state } = dashboard;
  const view = state.page?.criteria?.detailScrolled(directionOf(key) * DETAIL_STEP, bodyOf(state));
  if (view) show(dashboard, view);
}

export const pass = withSelected((dashboard, criterion) => judge(dashboard, criterion, true));
export const fail = withSelected((dashboard, criterion) => judge(dashboard, criterion, false));

function judge({ session }: Dashboard, criterion: ServedCriterion, met: boolean): Outcome {
  const id = criterion.criterion_id;
  return newForm({
    title: `${met ? "Met" : "Not met"}: ${titled(criterion)}`,
    text: met
      ? "Your pass stands whatever lands later, and no lane judges it again."
      : "A todo is added to meet it, and its agent reads your evidence.",
    verb: met ? "pass it" : "fail it",
    fields: [{ name: "evidence", label: "Evidence", value: "", hint: "what you tried, and what you saw" }],
    submit: async ({ evidence }) => {
      const { todo_id } = await giveVerdict(session, { id, met, evidence });
      return `${criterionLabel(id)} is ${met ? "met" : "not met"}.${todo_id ? ` ${label(todo_id)} is to meet it.` : ""}`;
    },
  });
}

export function add(dashboard: Dashboard): Outcome {
  const { session } = dashboard;
  return newForm({
    title: "New criterion",
    verb: "add",
    fields: fieldsOf(),
    submit: async ({ text, check }) => {
      const { criterion_id, added } = await addCriterion(session, { text, check: check.trim() || undefined });
      const fresh = await servedCriteria(session);
      const view = dashboard.state.page?.criteria?.updated(fresh, criterion_id);
      if (view) show(dashboard, view);
      const name = criterionLabel(criterion_id);
      return added ? `Added ${name}.` : `${name} says the same, so nothing was added.`;
    },
  });
}

export const edit = withSelected(({ session }, criterion) => {
  const name = criterionLabel(criterion.criterion_id);
  return newForm({
    title: `Edit ${name}`,
    text: criterion.state === "open" ? undefined : "A changed criterion loses its verdict, and is judged afresh.",
    verb: "save",
    fields: fieldsOf(criterion),
    submit: async ({ text, check }) => {
      // Only what was changed here, so that rewording does not approve a command that an agent proposed.
      const { changed } = await editCriterion(session, name, {
        text: text === criterion.text ? undefined : text,
        check: check === (criterion.check ?? "") ? undefined : check.trim(),
      });
      return changed ? `Saved ${name}.` : "Nothing was changed.";
    },
  });
});

export const remove = withSelected(({ session }, criterion) => ({
  kind: "confirm",
  title: `Remove ${titled(criterion)}?`,
  text: "The goal no longer needs it to be true. The todos that serve it stay.",
  verb: "remove it",
  run: async () => `Removed ${criterionLabel((await removeCriterion(session, criterion.criterion_id)).criterion_id)}.`,
}));

export const openServing = withSelected((dashboard, criterion) => {
  const back = dashboard.state.page;
  const items = criterion.todos.map((todo) => ({
    label: `${label(todo.todo_id)} ${headline(todo.text, 200)}`,
    note: markOf(todo).word,
    run: async (): Promise<void> => {
      dashboard.set({ filter: "" });
      await selectTodo(dashboard, todo.todo_id);
      if (dashboard.state.todoId !== todo.todo_id) return dashboard.say("refused", "That todo is not on the board.");
      await openTodo(dashboard);
      const { page } = dashboard.state;
      if (page) dashboard.set({ page: { ...page, back } });
    },
  }));
  const title = `The todos that serve ${criterionLabel(criterion.criterion_id)}`;
  return items.length === 1 ? items[0]?.run() : { kind: "menu", title, items, index: 0 };
});

type Action = (dashboard: Dashboard) => Outcome | Promise<Outcome>;

function withSelected(act: (dashboard: Dashboard, criterion: ServedCriterion) => ReturnType<Action>): Action {
  return (dashboard) => {
    const criterion = dashboard.state.page?.criteria?.selected;
    return criterion && act(dashboard, criterion);
  };
}

function fieldsOf(criterion?: ServedCriterion): Field<"text" | "check">[] {
  return [
    { name: "text", label: "Criterion", value: criterion?.text ?? "", hint: "what must be true in the end" },
    {
      name: "check",
      label: "Command",
      value: criterion?.check ?? "",
      hint: "exits 0 if it is; without one, an agent tries it",
    },
  ];
}

function titled({ criterion_id, text }: ServedCriterion): string {
  return `${criterionLabel(criterion_id)} ${headline(text, 60)}`;
}
