import { hasCode, messageOf } from "../../kernel/errors.js";
import { label } from "../../kernel/state/todo.js";
import { headline, plural } from "../../kernel/text.js";
import { type RevertInput, revertTodo } from "../../review/revert.js";
import { titled } from "../actions/todos.js";
import type { Dashboard } from "../dashboard.js";
import { type Confirm, newForm, type Outcome } from "../dialog.js";
import { shortened } from "./failure.js";
import { requireNoJob, startJob } from "./job.js";
import { subjectOf } from "./subject.js";

const [DROP, RETRY] = ["drop the todo", "retry it"];
const MOST_LISTED = 4;

export async function revert(dashboard: Dashboard): Promise<Outcome> {
  const { session, state } = dashboard;
  const { todo_id: id = "", text = "" } = subjectOf(state) ?? {};
  requireNoJob(dashboard);
  const { dependent_todos: dependents } = await revertTodo(session.with({ dryRun: true }), id);
  const listed = dependents
    .slice(0, MOST_LISTED)
    .map((each) => `  ${label(each.todo_id)} ${headline(each.text, 60)} (${headline(each.reason, 80)})`);
  const more = dependents.length > MOST_LISTED ? [`  and ${dependents.length - MOST_LISTED} more`] : [];
  const verb = dependents.length === 1 ? "depends" : "depend";
  const warning =
    dependents.length > 0 ? `▲ ${plural(dependents.length, "todo")} ${verb} on it:` : "Nothing depends on it.";
  return newForm({
    title: `Revert ${titled(id, text)}?`,
    text: ["A new commit takes its work back, if the checks pass without it.", warning, ...listed, ...more].join("\n"),
    verb: "revert",
    fields: [
      { name: "note", label: "Note", value: "", hint: "optional: why; a retry reads it" },
      { name: "next", label: "Then", value: DROP, choices: [DROP, RETRY] },
    ],
    submit: ({ note, next }) => start(dashboard, id, { retry: next === RETRY, note: note.trim() || undefined }),
  });
}

function start(dashboard: Dashboard, id: string, input: RevertInput): void {
  const { session, state } = dashboard;
  startJob(dashboard, `Reverting ${label(id)}`, async (signal) => {
    try {
      await revertTodo(session, id, { ...input, signal });
    } catch (error) {
      if (!hasCode(error, "revert_conflict", "revert_failed")) throw error;
      return offerLane(dashboard, id, input, shortened(messageOf(error), dashboard.state.size));
    }
    const { page } = dashboard.state;
    // Its diff shows work that is gone.
    if (page?.diff && page.diff.source === state.page?.diff?.source) dashboard.set({ page: page.back });
    return `Reverted ${label(id)}${input.retry ? ", and put it back on the board" : ""}.`;
  });
}

function offerLane({ session }: Dashboard, id: string, input: RevertInput, problem: string): Confirm {
  return {
    kind: "confirm",
    title: `Have a lane revert ${label(id)}?`,
    text: `${problem}\nNothing was changed.`,
    verb: "add a todo for it",
    run: async () => {
      const { revert_todo_id } = await revertTodo(session, id, { ...input, byLane: true });
      return `Added ${label(revert_todo_id ?? "")}, in which a lane reverts ${label(id)}.`;
    },
  };
}
