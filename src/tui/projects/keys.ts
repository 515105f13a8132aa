import { PROJECT_GONE } from "../../control/project/other-projects.js";
import * as inbox from "../actions/inbox.js";
import type { Handler, KeyTable } from "../bindings.js";
import type { State } from "../state.js";
import { type ActionName, asInbox, isProjectsPage, selectedEntry } from "./state.js";

/** The page reads every project, so its code is loaded when a key needs it. */
const act =
  (name: ActionName): Handler =>
  async (dashboard, key) =>
    (await import("./actions.js")).ACTIONS[name](dashboard, key);

const isInterrupted = (state: State): boolean => selectedEntry(state)?.need?.kind === "interrupted";
const anyInterrupted = ({ page }: State): boolean =>
  isProjectsPage(page) && page.entries.some(({ row }) => row.interrupted);
const needsItem = (state: State): string | undefined =>
  selectedEntry(state)?.need ? undefined : "Select something that needs you. Tab goes to the next.";
const needsBoard = (state: State): string | undefined =>
  selectedEntry(state)?.row.counts ? undefined : "Select a goal whose board can be read.";
const needsGone = (state: State): string | undefined =>
  selectedEntry(state)?.row.problem?.error_code === PROJECT_GONE ? undefined : "Select a project that is gone.";
const hasOtherItems = ({ page }: State): boolean =>
  isProjectsPage(page) && page.entries.some(({ need }, index) => need && index !== page.index);

// biome-ignore format: a table reads best with one row to a key
export const PROJECT_KEYS: KeyTable = [
  { title: "Every project", bindings: [
    { keys: ["O"], title: "All projects and goals", scopes: ["boards", "inbox", "todo", "review", "diff", "log", "events", "spending"], run: act("open") },
    { keys: ["y"], title: "There: approve or retry", scopes: ["projects"], hint: (state) => (isInterrupted(state) ? "start it again" : inbox.wordFor("yes")(asInbox(state))), whyNot: needsItem, keyOnly: true, run: act("sayYes") },
    { keys: ["n"], title: "There: reject or cancel", scopes: ["projects"], hint: (state) => (isInterrupted(state) ? "leave it stopped" : inbox.wordFor("no")(asInbox(state))), whyNot: needsItem, keyOnly: true, run: act("sayNo") },
    { keys: ["w"], title: "There: allow held work", scopes: ["projects"], hint: "allow", whyNot: (state) => inbox.needsHeldWork(asInbox(state)), keyOnly: true, run: act("allow") },
    { keys: ["U"], title: "Restart interrupted teams", scopes: ["projects"], hint: (state) => anyInterrupted(state) && "up --all", keyOnly: true, run: act("upAll") },
    { keys: ["Enter"], title: "Switch to that goal", scopes: ["projects"], hint: "go there", whyNot: needsBoard, keyOnly: true, run: act("enter") },
    { keys: ["d"], title: "There: see the diff", scopes: ["projects"], hint: "diff", whyNot: (state) => inbox.needsTodo(asInbox(state)), keyOnly: true, run: act("diff") },
    { keys: ["D"], title: "Forget a project that is gone", scopes: ["projects"], hint: "forget it", whyNot: needsGone, keyOnly: true, run: act("forget") },
    { keys: ["Tab"], title: "Next thing that needs you", scopes: ["projects"], hint: (state) => hasOtherItems(state) && "next", keyOnly: true, run: act("nextItem") },
    { keys: ["Up", "Down", "k", "j", "g", "G", "Home", "End"], label: "↑↓", title: "Through the list", scopes: ["projects"], keyOnly: true, run: act("move") },
    { keys: ["PgUp", "PgDn", " ", "Ctrl-u", "Ctrl-d"], label: "Space", title: "Scroll a long item", scopes: ["projects"], keyOnly: true, run: act("scroll") },
    { keys: ["Esc", "O"], label: "Esc", title: "Back to where you were", scopes: ["projects"], hint: "back", pinned: true, keyOnly: true, run: act("leave") },
  ] },
];
