import { type KeyTable, lazy } from "../bindings.js";
import type { State } from "../state.js";

const page = (): Promise<typeof import("./page.js")> => import("./page.js");
export const openCriteria = lazy(page, "open");

const needsOne = ({ page }: State): string | undefined =>
  page?.criteria?.selected ? undefined : "There is no criterion. Add one with n.";
const needsApproved = (state: State): string | undefined =>
  state.page?.criteria?.selected?.draft ? "This is a draft. Approve its plan first, with a." : needsOne(state);
const needsTodo = (state: State): string | undefined =>
  needsOne(state) ?? (state.page?.criteria?.selected?.todos.length ? undefined : "No todo serves it.");

// biome-ignore format: a table reads best with one row to a key
export const CRITERIA_KEYS: KeyTable = [
  { title: "Criteria", bindings: [
    { keys: ["C"], title: "What must be true", scopes: ["boards", "inbox", "todo", "review"], hint: (state) => Boolean(state.overview.criteria) && !state.inbox && "criteria", run: openCriteria },
    { keys: ["y"], title: "Then say that it is met", scopes: ["criteria"], hint: "met", whyNot: needsApproved, run: lazy(page, "pass") },
    { keys: ["x"], title: "Or that it is not", scopes: ["criteria"], hint: "not met", whyNot: needsApproved, run: lazy(page, "fail") },
    { keys: ["n"], title: "New criterion", scopes: ["criteria"], hint: "new", run: lazy(page, "add") },
    { keys: ["e"], title: "Edit the criterion", scopes: ["criteria"], hint: "edit", whyNot: needsOne, run: lazy(page, "edit") },
    { keys: ["D", "Delete"], label: "D", title: "Remove the criterion", scopes: ["criteria"], hint: "remove", whyNot: needsOne, run: lazy(page, "remove") },
    { keys: ["Enter"], title: "Open a todo that serves it", scopes: ["criteria"], hint: "todo", whyNot: needsTodo, run: lazy(page, "openServing") },
    { keys: ["J", "K"], title: "Scroll its evidence", scopes: ["criteria"], keyOnly: true, run: lazy(page, "scrollDetail") },
  ] },
];
