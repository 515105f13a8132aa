import { COLUMN_NAMES } from "../../control/views/columns.js";
import type { Dashboard } from "../dashboard.js";
import { type Dialog, focusField, itemsOf, type Outcome } from "../dialog.js";
import { bodyOf, layoutOf } from "../layout.js";
import { openTodo } from "../pages/todo.js";
import { viewOf } from "../state.js";
import type { Input } from "../terminal/input.js";
import { join, widthOf } from "../text.js";
import { shownRows } from "../views/dialog.js";
import { inboxWindow } from "../views/inbox.js";
import { lanesWindow } from "../views/lanes.js";
import { shownColumns } from "../views/todo-columns.js";
import { tabsOf } from "../views/todos.js";
import { toggle } from "./checklist.js";
import { pick, step } from "./dialogs.js";
import { by, scrollInbox, selectTodo, show, toColumn } from "./move.js";

type Mouse = Extract<Input, { type: "mouse" }>;
const WHEEL_LINES = 3;

/** A click selects, and a click on the selected todo opens it. The wheel moves what it is over. */
export function useMouse(dashboard: Dashboard, mouse: Mouse): Outcome | Promise<Outcome> {
  const { state } = dashboard;
  const layout = layoutOf(state);
  const y = mouse.y - 1 - layout.quota;
  const wheel = { click: 0, up: -1, down: 1, other: 1 }[mouse.action];
  if (state.dialog) return inDialog(dashboard, state.dialog, y - layout.body, wheel);
  const view = viewOf(state.page);
  if (view && !wheel) return show(dashboard, view.clicked(mouse.x, y, bodyOf(state)));
  if (view?.scrolled) return show(dashboard, view.scrolled(wheel, mouse.x, y, bodyOf(state)));
  if (state.page) return by(dashboard, wheel * WHEEL_LINES);
  if (y < 0) return;
  if (state.inbox) {
    const { list, first } = inboxWindow(state, { width: state.size.columns, height: layout.body });
    if (wheel) return y < list ? by(dashboard, wheel) : scrollInbox(dashboard, wheel * WHEEL_LINES);
    const item = y > 0 && y < list - 1 && state.overview.inbox.items[first + y - 1];
    return item ? dashboard.set({ inbox: { id: item.id, top: 0 } }) : undefined;
  }
  if (y < layout.lanes) {
    const { top, rows } = lanesWindow(state, layout.lanes);
    const worker = !wheel && y > 0 && y <= rows && state.overview.workers[top + y - 1];
    dashboard.set({ focus: "lanes", ...(worker && { workerKey: worker.key }) });
    return by(dashboard, wheel);
  }
  if (y < layout.lanes + layout.todos) return onTodos(dashboard, mouse.x, y - layout.lanes, wheel);
}

function onTodos(dashboard: Dashboard, x: number, y: number, wheel: number): Outcome | Promise<Outcome> {
  const { state } = dashboard;
  const columns = shownColumns(state, { width: state.size.columns, height: layoutOf(state).todos });
  const column = columns.findLast(({ left }) => left <= x);
  if (!column) return;
  if (y === 0 && columns.length === 1) {
    const tabs = tabsOf(state);
    const tab = COLUMN_NAMES.find((_, index) => x < 3 + widthOf(join(tabs.slice(0, index + 1), "  ")));
    return toColumn(dashboard, tab ?? state.column);
  }
  const todoId = wheel ? undefined : column.rows[y - 1]?.todoId;
  if (todoId)
    return todoId === state.todoId && state.focus === "todos" ? openTodo(dashboard) : selectTodo(dashboard, todoId);
  if (column.name !== state.column) return toColumn(dashboard, column.name);
  dashboard.set({ focus: "todos" });
  return by(dashboard, wheel);
}

function inDialog(dashboard: Dashboard, dialog: Dialog, y: number, wheel: number): Outcome | Promise<Outcome> {
  const { state } = dashboard;
  if (wheel) return step(dashboard, wheel < 0 ? "Up" : "Down");
  const index = shownRows(dialog, { width: state.size.columns, height: layoutOf(state).dialog })[y - 1]?.index;
  if (index === undefined) return;
  if (dialog.kind === "form") return focusField(dialog, index);
  if (dialog.kind === "checklist") return toggle(state, dialog, index);
  if (dialog.kind === "menu") return pick(dashboard, itemsOf(dialog)[index]);
}
