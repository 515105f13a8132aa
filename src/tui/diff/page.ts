// Opens a diff, and moves about in it.

import { subjectOf as todoMeant } from "../../control/todos/subject.js";
import { type Account, accountsOf } from "../../control/views/account.js";
import { findingsView } from "../../control/views/findings.js";
import { parsePatch } from "../../kernel/history/patch.js";
import { passagesOf } from "../../kernel/state/caveats.js";
import { describeFlag } from "../../kernel/state/findings.js";
import { label } from "../../kernel/state/todo.js";
import { oneLine, visible } from "../../kernel/text.js";
import { currentDiff, laneDiff } from "../../launcher/panes/lane-diff.js";
import { gatheredComments } from "../../review/comments.js";
import { directionOf, show } from "../actions/move.js";
import { titled } from "../actions/todos.js";
import type { Dashboard } from "../dashboard.js";
import { newForm, type Outcome } from "../dialog.js";
import { bodyOf } from "../layout.js";
import { subjectOf } from "../review/subject.js";
import { type Page, selectedInboxItem, selectedWorker } from "../state.js";
import { plain } from "../text.js";
import { counts, TODO_MARKS } from "../theme.js";
import type { Area } from "../views/lines.js";
import { checksFirst } from "./checks.js";
import type { Remark } from "./items.js";
import { DiffView } from "./view.js";

export async function openDiff(dashboard: Dashboard): Promise<void> {
  const { session, state } = dashboard;
  const item = state.inbox ? selectedInboxItem(state) : undefined;
  const todo = item ? { todo_id: item.id, text: item.text } : subjectOf(state);
  const worker = todo ? undefined : selectedWorker(state);
  const lane = worker?.kind === "lane" && worker.state !== "off" ? worker.name : undefined;
  if (!lane && !todo) return dashboard.say("refused", "Select a todo, or a lane that has been started.");
  const read = (): Promise<string> => (lane ? laneDiff(session, lane) : currentDiff(session, todo?.todo_id ?? ""));
  const patch = await read();
  if (!patch.trim()) return dashboard.say("refused", `${lane ?? label(todo?.todo_id ?? "")} has no changes to show.`);
  const title = todo ? titled(todo.todo_id, todo.text) : String(lane);
  const todoId = todo?.todo_id ?? worker?.claim?.todo_id;
  dashboard.set({
    page: await diffPage(dashboard, { title: `Diff of ${title}`, read, todoId, back: state.page }, patch),
  });
}

/** That of the todo which is selected in this review. It opens even if it is empty, so that the todo can be marked. */
export async function openReviewedDiff(dashboard: Dashboard, back: Page): Promise<void> {
  const { todo_id: todoId = "", text = "" } = back.review?.subject ?? {};
  const read = (): Promise<string> => currentDiff(dashboard.session, todoId);
  dashboard.set({ page: await diffPage(dashboard, { title: `Diff of ${titled(todoId, text)}`, read, todoId, back }) });
}

/** A diff does not follow a running lane by itself, since its lines would move under the cursor. */
export async function readAgain(dashboard: Dashboard): Promise<void> {
  const { title = "", diff: old, back } = dashboard.state.page ?? {};
  if (!old) return;
  const { read, todo } = old.source;
  const page = await diffPage(dashboard, { title, read, todoId: todo?.todo_id, back });
  dashboard.set({ page: { ...page, diff: page.diff?.nearTo(old, bodyOf(dashboard.state)) } });
}

async function diffPage(
  dashboard: Dashboard,
  { title, read, todoId, back }: { title: string; read(): Promise<string>; todoId?: string; back?: Page },
  patch?: string,
): Promise<Page> {
  const { session } = dashboard;
  const { note, files } = parsePatch(patch ?? (await read()));
  // The review also lists work whose todo is not done: a monitor's, progress, and a revert.
  const listed = back?.review?.selected?.todo;
  const { todo, account } = await session.read(async (board) => {
    const todo = todoId === undefined ? undefined : await todoMeant(board, await board.todo(todoId));
    return { todo, account: listed ?? (todo?.status === "done" ? (await accountsOf(board, [todo]))[0] : undefined) };
  });
  const remark = (glyph: string | undefined, text: string): Remark => ({ kind: "remark", glyph, text });
  const isTakenBack = todo?.reverted && todo.status === "cancelled";
  const gist = account && gistOf(account);
  const remarks = [
    ...(note ? [remark("▲", note)] : []),
    ...(isTakenBack ? [remark(TODO_MARKS.reverted.glyph, "This work has been reverted.")] : []),
    ...(todo ? (account ?? findingsView(todo)).flags : []).map((flag) =>
      remark(TODO_MARKS.flagged.glyph, describeFlag(flag)),
    ),
    ...(account?.caveats ?? []).map((caveat) => remark("▲", caveat)),
    ...(gist ? [remark(undefined, gist)] : []),
  ];
  const source = {
    files: await checksFirst(session, files, todo?.validate),
    remarks,
    todo: todo && { todo_id: todo.id, text: todo.text, done: account !== undefined },
    read,
  };
  const comments = todo && (await gatheredComments(session)).get(todo.id);
  const diff = new DiffView(source, comments, account?.reviewed);
  const page: Page = { kind: "diff", title, diff, top: 0, back };
  return { ...page, diff: diff.opened(bodyOf({ ...dashboard.state, page })) };
}

/** The latest report, without the caveats, which have rows of their own. The review has the rest of the account. */
function gistOf({ accounts, summary }: Account): string {
  const passages = passagesOf(accounts.at(-1)?.evidence ?? summary ?? "");
  return oneLine(passages.flatMap(({ text, caveat }) => (caveat ? [] : text)).join(" "));
}

export function toFile(dashboard: Dashboard, key: string): void {
  change(dashboard, (diff, area) => diff.toFile(directionOf(key), area));
}

export function toChange(dashboard: Dashboard, key: string): void {
  change(dashboard, (diff, area) => diff.toChange(directionOf(key), area));
}

export function toMatch(dashboard: Dashboard, key: string): void {
  change(dashboard, (diff, area) => diff.toMatch(directionOf(key), area));
}

export function toggleRange(dashboard: Dashboard): void {
  change(dashboard, (diff) => diff.selecting(diff.anchor === undefined));
}

export function askForSearch(dashboard: Dashboard): Outcome {
  const start = dashboard.state.page?.diff;
  if (!start) return;
  const find = ({ query }: { query: string }): void =>
    change(dashboard, (_, area) => start.selecting(false).searching(query).toMatch(0, area));
  return newForm({
    title: "Search the diff",
    verb: "keep the search",
    fields: [{ name: "query", label: "/", value: "", hint: "case matters only if there is a capital" }],
    onChange: find,
    onCancel: () => show(dashboard, start),
    submit: find,
  });
}

export function chooseFile(dashboard: Dashboard): Outcome {
  const { source, item } = dashboard.state.page?.diff ?? {};
  if (!source?.files.length) return dashboard.say("refused", "This diff shows no file.");
  const items = source.files.map((file) => ({
    label: visible(file.path),
    key: `${file.isCheck ? "check " : ""}${plain(counts(file))}`,
    run: () => change(dashboard, (diff, area) => diff.toItem(diff.indexOf(file), area)),
  }));
  return { kind: "menu", title: "Files", items, index: item?.file ? source.files.indexOf(item.file) : 0, query: "" };
}

function change(dashboard: Dashboard, step: (diff: DiffView, area: Area) => DiffView): void {
  const diff = dashboard.state.page?.diff;
  if (diff) show(dashboard, step(diff, bodyOf(dashboard.state)));
}
