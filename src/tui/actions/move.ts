import { COLUMN_NAMES, type ColumnName, columnEnd } from "../../control/views/columns.js";
import type { Dashboard } from "../dashboard.js";
import { bodyOf, layoutOf, pageWindow } from "../layout.js";
import type { PageView } from "../page-view.js";
import { type State, selectedInboxItem, selectedWorker, viewOf, withView } from "../state.js";
import { inboxWindow } from "../views/inbox.js";

const BACKWARDS = new Set(["Up", "k", "Left", "h", "PgUp", "Ctrl-u", "g", "Home", "[", "N", "K"]);

export function directionOf(key: string): number {
  return BACKWARDS.has(key) ? -1 : 1;
}

export function byKey(dashboard: Dashboard, key: string): Promise<void> | void {
  return by(dashboard, directionOf(key));
}

export function byPage(dashboard: Dashboard, key: string): Promise<void> | void {
  const { state } = dashboard;
  const layout = layoutOf(state);
  const direction = directionOf(key);
  const view = viewOf(state.page);
  if (view) return show(dashboard, view.paged(direction, bodyOf(state)));
  if (state.inbox && !state.page) return scrollInbox(dashboard, direction * Math.max(1, layout.body >> 1));
  return by(dashboard, direction * Math.max(1, (state.page ? layout.body : layout[state.focus]) - 3));
}

export async function toEnd(dashboard: Dashboard, key: string): Promise<void> {
  const { page, inbox, focus, column, filter } = dashboard.state;
  const last = !BACKWARDS.has(key);
  if (page || inbox || focus === "lanes") return by(dashboard, last ? Infinity : -Infinity);
  await selectTodo(dashboard, await columnEnd(dashboard.session, column, { last, filter }));
}

/** Moves through whatever has the focus. */
export function by(dashboard: Dashboard, steps: number): Promise<void> | void {
  const { state } = dashboard;
  const { page, overview } = state;
  const view = viewOf(page);
  if (view) return show(dashboard, view.moved(steps, bodyOf(state)));
  if (page) {
    const { top, lines, height } = pageWindow(state, page);
    const isFeed = page.kind === "log" || page.kind === "events";
    const end = Math.max(0, lines.length - height);
    const wanted = Math.max(0, Math.min(top + steps, end));
    return dashboard.set({ page: { ...page, top: isFeed && wanted === end ? Infinity : wanted } });
  }
  if (state.inbox) {
    const item = stepped(overview.inbox.items, selectedInboxItem(state), steps);
    return dashboard.set({ inbox: { id: item?.id, top: 0 } });
  }
  if (state.focus === "lanes")
    return dashboard.set({ workerKey: stepped(overview.workers, selectedWorker(state), steps)?.key });
  const { cards } = overview.columns[state.column];
  if (cards.length === 0) return steps === 0 ? undefined : sideways(dashboard, "Right");
  const current = cards.find(({ todo_id }) => todo_id === state.todoId);
  return selectTodo(dashboard, stepped(cards, current, steps)?.todo_id);
}

/** Replaces the view of the page that is open. */
export function show(dashboard: Dashboard, view: PageView): void {
  const { page } = dashboard.state;
  if (page) dashboard.set({ page: withView(page, view) });
}

export function scrollInbox(dashboard: Dashboard, steps: number): void {
  const { state } = dashboard;
  const { top } = inboxWindow(state, bodyOf(state));
  dashboard.set({ inbox: { ...state.inbox, top: Math.max(0, top + steps) } });
}

export function canScroll(state: State): boolean {
  if (state.page) {
    const { lines, height } = pageWindow(state, state.page);
    return lines.length > height;
  }
  const shown = state.inbox && inboxWindow(state, bodyOf(state));
  return shown !== undefined && shown.lines.length > shown.detail.height - 2;
}

export function sideways(dashboard: Dashboard, key: string): Promise<void> | void {
  const { column, overview, focus } = dashboard.state;
  if (focus === "lanes") return nextPanel(dashboard);
  const index = COLUMN_NAMES.indexOf(column);
  const ahead = BACKWARDS.has(key) ? COLUMN_NAMES.slice(0, index).reverse() : COLUMN_NAMES.slice(index + 1);
  const next = ahead.find((name) => overview.columns[name].cards.length > 0);
  if (next) return toColumn(dashboard, next);
}

export function toColumn(dashboard: Dashboard, column: ColumnName): Promise<void> {
  const todoId = dashboard.state.overview.columns[column].cards[0]?.todo_id;
  dashboard.set({ column, todoId, focus: "todos" });
  return selectTodo(dashboard, todoId);
}

/** Selects a todo wherever it is, and with it the lane that holds it. */
export async function selectTodo(dashboard: Dashboard, todoId: string | undefined): Promise<void> {
  if (todoId === undefined) return;
  const { overview, workerKey, size } = dashboard.state;
  const column = COLUMN_NAMES.find((name) => overview.columns[name].cards.some((card) => card.todo_id === todoId));
  const holder = overview.workers.find(({ kind, claim }) => kind === "lane" && claim?.todo_id === todoId);
  const selection = { todoId, focus: "todos", workerKey: holder?.key ?? workerKey } as const;
  if (!column) {
    // It is not loaded yet, and the refresh draws the part of the board around it.
    Object.assign(dashboard.state, selection);
    return dashboard.refresh();
  }
  dashboard.set({ ...selection, column });
  const { cards, more_before, more_after } = overview.columns[column];
  const index = cards.findIndex((card) => card.todo_id === todoId);
  if ((more_before && index < size.rows) || (more_after && cards.length - index < size.rows)) await dashboard.refresh();
}

export function nextPanel(dashboard: Dashboard): void {
  dashboard.set({ focus: dashboard.state.focus === "todos" ? "lanes" : "todos" });
}

export function toLane(dashboard: Dashboard, digit: string): void {
  const lane = dashboard.state.overview.workers[Number(digit) - 1];
  if (lane?.kind === "lane") dashboard.set({ focus: "lanes", workerKey: lane.key });
  else dashboard.say("refused", `There is no lane ${digit}.`);
}

export function back(dashboard: Dashboard): Promise<void> | void {
  const { page, inbox, filter } = dashboard.state;
  const cleared = viewOf(page)?.escaped?.();
  if (cleared) return show(dashboard, cleared);
  if (page) {
    dashboard.set({ page: page.back });
    return dashboard.reloadPage();
  }
  if (inbox) dashboard.set({ inbox: undefined });
  else dashboard.set(filter ? { filter: "" } : { focus: "todos" });
  return dashboard.refresh();
}

function stepped<T>(items: T[], current: T | undefined, steps: number): T | undefined {
  const index = current === undefined ? 0 : items.indexOf(current) + steps;
  return items[Math.max(0, Math.min(index, items.length - 1))];
}
