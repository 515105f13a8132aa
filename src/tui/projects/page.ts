// Opens the page of projects, and keeps it current for as long as it is open.
import type { Dashboard } from "../dashboard.js";
import type { Page } from "../state.js";
import { entriesOf, isProjectsPage, type ProjectsPage, reselect, type ShownRow } from "./state.js";
import { optionsOf } from "./switch.js";
import { projectLines, titleOf } from "./view.js";
import { ProjectsWatcher } from "./watcher.js";

type Shown = Pick<ProjectsPage, "entries" | "index" | "detailTop">;

interface Opened {
  watcher: ProjectsWatcher;
  /** Where Esc leads. Answering moves the dashboard to the goal that is answered. */
  from: { root: string; goalId: string; page?: Page };
}

const opened = new WeakMap<Dashboard, Opened>();

export function openedOn(dashboard: Dashboard): Opened | undefined {
  return opened.get(dashboard);
}

export async function openProjects(dashboard: Dashboard): Promise<void> {
  const before = dashboard.state.page;
  // A diff that was opened from the list leads back to it.
  if (isProjectsPage(before?.back)) return dashboard.set({ page: before.back });
  let [isShown, isStale] = [false, false];
  let waiting = 0;
  const follow = (): void => {
    const { page, overview } = dashboard.state;
    // An answer must leave the list before the next key, which the watcher's own pace does not promise.
    const isAnswered = overview.inbox.count < waiting;
    waiting = overview.inbox.count;
    if (isAnswered) watcher.refreshOne(dashboard.session.project.root);
    if (!hasProjectsPage(page)) stop();
    // Under another page, such as a diff, it is brought up to date on the way back.
    if (!isStale || !isProjectsPage(page)) return;
    isStale = false;
    showRows(dashboard, watcher.rows, page);
  };
  const watcher = new ProjectsWatcher(optionsOf(dashboard), () => {
    isStale = true;
    if (isShown) follow();
  });
  const undo = [() => watcher.close(), () => opened.delete(dashboard)];
  const stop = (): void => {
    for (const step of undo.splice(0)) step();
  };
  try {
    await watcher.refresh();
  } catch (error) {
    stop();
    throw error;
  }
  const { project, goalId } = dashboard.session;
  const entries = entriesOf(watcher.rows);
  const needy = entries.findIndex(({ need }) => need);
  const own = entries.findIndex(({ row }) => row.project === project.root && row.goal_id === goalId);
  opened.set(dashboard, { watcher, from: { root: project.root, goalId, page: before } });
  dashboard.set({ inbox: undefined });
  show(dashboard, { entries, index: needy >= 0 ? needy : Math.max(0, own), detailTop: 0 });
  isShown = true;
  undo.push(dashboard.subscribe(follow), dashboard.onClose(stop));
}

export function show(dashboard: Dashboard, { entries, index, detailTop }: Shown): void {
  const shown = { entries, index, detailTop };
  const page: ProjectsPage = {
    kind: "projects",
    title: titleOf(entries),
    content: (width, height) => projectLines(dashboard.state, shown, { width, height }),
    top: 0,
    ...shown,
  };
  dashboard.set({ page });
}

function showRows(dashboard: Dashboard, rows: ShownRow[], page: ProjectsPage): void {
  const entries = entriesOf(rows);
  const index = reselect(entries, page);
  const isSame = entries[index]?.key === page.entries[page.index]?.key;
  show(dashboard, { entries, index, detailTop: isSame ? page.detailTop : 0 });
}

function hasProjectsPage(page: Page | undefined): boolean {
  return page !== undefined && (isProjectsPage(page) || hasProjectsPage(page.back));
}
