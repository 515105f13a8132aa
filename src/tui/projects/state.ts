// What the page of projects holds, and what is selected on it.
import type { InboxEntry } from "../../control/views/overview.js";
import type { Need, ProjectRow } from "../../launcher/projects/rows.js";
import type { Page, State } from "../state.js";

export interface ShownRow extends ProjectRow {
  /** Its items as the goal's own inbox has them. */
  inbox: InboxEntry[];
  /** Its board has not answered yet. */
  pending?: boolean;
}

/** A line of the list: a goal, or one of the things that need you in it. */
export interface Entry {
  key: string;
  row: ShownRow;
  need?: Need;
}

export interface ProjectsPage extends Page {
  entries: Entry[];
  index: number;
  /** The first line shown of the selected entry's text. */
  detailTop: number;
}

export type ActionName =
  | "open"
  | "sayYes"
  | "sayNo"
  | "allow"
  | "diff"
  | "enter"
  | "upAll"
  | "forget"
  | "move"
  | "nextItem"
  | "scroll"
  | "leave";

export function isProjectsPage(page: Page | undefined): page is ProjectsPage {
  return page?.kind === "projects";
}

export function entriesOf(rows: ShownRow[]): Entry[] {
  return rows.flatMap((row) => {
    const key = `${row.project}\n${row.goal_id}`;
    return [{ key, row }, ...row.items.map((need) => ({ key: `${key}\n${need.id}`, row, need }))];
  });
}

export function selectedEntry({ page }: State): Entry | undefined {
  return isProjectsPage(page) ? page.entries[page.index] : undefined;
}

export function inboxEntryOf(entry: Entry | undefined): InboxEntry | undefined {
  return entry?.row.inbox.find(({ id }) => id === entry.need?.id);
}

/** The state as it would be with this entry alone in the inbox, for the inbox's own words, checks and text. */
export function asInbox(state: State, entry = selectedEntry(state)): State {
  const item = inboxEntryOf(entry);
  const inbox = { count: item ? 1 : 0, items: item ? [item] : [] };
  return { ...state, overview: { ...state.overview, inbox }, inbox: { id: item?.id, top: 0 } };
}

/** The selection on a new list. After an item is answered, it is on the next one that needs you. */
export function reselect(entries: Entry[], was: Pick<ProjectsPage, "entries" | "index">): number {
  const old = was.entries[was.index];
  const indexOf = (entry: Entry | undefined): number => entries.findIndex(({ key }) => key === entry?.key);
  const later = old?.need ? was.entries.slice(was.index).filter(({ need }) => need) : [];
  const candidates = [
    indexOf(old),
    ...later.map(indexOf),
    old && !old.need ? -1 : entries.findIndex(({ need }) => need),
    entries.findIndex(({ row }) => row.project === old?.row.project),
  ];
  return candidates.find((index) => index >= 0) ?? Math.max(0, Math.min(was.index, entries.length - 1));
}
