import { type KeyTable, lazy } from "../bindings.js";
import { openDiff } from "../pages/diff.js";
import type { State } from "../state.js";
import { needsLanded, needsSubject } from "./subject.js";

const page = (): Promise<typeof import("./page.js")> => import("./page.js");

const hasWork = ({ page }: State): boolean => (page?.review?.todos.length ?? 0) > 0;
const needsJob = ({ job }: State): string | undefined => (job ? undefined : "No merge or revert is running.");

// biome-ignore format: a table reads best with one row to a key
export const REVIEW_KEYS: KeyTable = [
  { title: "Reviewing", bindings: [
    { keys: ["R"], title: "Review what has landed", scopes: ["boards", "inbox", "todo", "review", "diff"], hint: (state) => !state.page && !state.inbox && state.overview.columns.done.count > 0 && "review", run: lazy(page, "openReview") },
    { keys: ["Enter", "d"], title: "Then see the todo's diff", scopes: ["review"], hint: "diff", whyNot: needsSubject, run: openDiff },
    { keys: ["M"], title: "Merge into your branch", scopes: ["boards", "review", "diff"], hint: (state) => hasWork(state) && "merge", run: lazy(() => import("./merge.js"), "merge") },
    { keys: ["U"], title: "Revert the todo", scopes: ["todos", "todo", "review", "diff"], hint: (state) => state.page && "revert", whyNot: needsLanded, run: lazy(() => import("./revert.js"), "revert") },
    { keys: ["f"], title: "Add a follow-up to it", scopes: ["todos", "todo", "review", "diff"], hint: (state) => state.page && "follow up", whyNot: needsLanded, run: lazy(() => import("./comments.js"), "followUp") },
    { keys: ["!"], title: "Try it in a shell", scopes: ["boards", "todo", "review", "diff"], hint: (state) => state.page && !needsLanded(state) && "try it", run: lazy(() => import("./open.js"), "open") },
    { keys: ["J", "K"], title: "Scroll the details", scopes: ["review"], keyOnly: true, run: lazy(page, "scrollDetail") },
    { keys: ["Ctrl-x"], title: "Cancel a merge or revert", scopes: ["all"], whyNot: needsJob, run: ({ state }) => state.job?.cancel() },
  ] },
];
