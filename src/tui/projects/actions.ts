// What the keys of the page of projects do. To answer, the dashboard moves to the item's goal, and the inbox does the rest.

import { forgetProject } from "../../control/project/other-projects.js";
import { refusal } from "../../kernel/errors.js";
import { listOf } from "../../kernel/text.js";
import { nextStep, projectName } from "../../launcher/projects/words.js";
import * as inbox from "../actions/inbox.js";
import type { Handler } from "../bindings.js";
import type { Dashboard } from "../dashboard.js";
import type { Confirm, Outcome } from "../dialog.js";
import { layoutOf } from "../layout.js";
import { openDiff } from "../pages/diff.js";
import type { Page } from "../state.js";
import { inside } from "../views/panel.js";
import { openedOn, openProjects, show } from "./page.js";
import { type ActionName, type Entry, isProjectsPage, type ShownRow, selectedEntry } from "./state.js";
import { optionsOf, switchTo } from "./switch.js";
import { windowOf } from "./view.js";

const STEPS: Record<string, number> = { Up: -1, k: -1, g: -Infinity, Home: -Infinity, G: Infinity, End: Infinity };

export const ACTIONS: Record<ActionName, Handler> = {
  open: openProjects,
  sayYes: (dashboard) => {
    const entry = selectedEntry(dashboard.state);
    return entry?.need?.kind === "interrupted" ? restart(dashboard, entry.row) : answer(dashboard, inbox.sayYes);
  },
  sayNo: (dashboard) => {
    const entry = selectedEntry(dashboard.state);
    return entry?.need?.kind === "interrupted" ? leaveStopped(dashboard, entry) : answer(dashboard, inbox.sayNo);
  },
  allow: (dashboard) => answer(dashboard, inbox.allow),
  diff: (dashboard) => answer(dashboard, openDiff),
  enter,
  upAll: (dashboard) => restart(dashboard),
  forget,
  move,
  nextItem,
  scroll,
  leave,
};

async function answer(dashboard: Dashboard, action: Handler): Promise<Outcome> {
  const entry = selectedEntry(dashboard.state);
  if (!entry?.need) return;
  await goTo(dashboard, entry);
  await dashboard.refresh();
  const { id, kind } = entry.need;
  // The inbox would fall back on its first item, which is not what the person is looking at.
  if (!dashboard.state.overview.inbox.items.some((item) => item.id === id && item.kind === kind)) {
    await openedOn(dashboard)?.watcher.refresh();
    throw refusal("answered", "That no longer needs you.", "The list is up to date now.");
  }
  dashboard.set({ inbox: { id, top: 0 } });
  return action(dashboard, "");
}

async function enter(dashboard: Dashboard): Promise<Outcome> {
  const entry = selectedEntry(dashboard.state);
  if (!entry) return;
  await goTo(dashboard, entry);
  const { need, row } = entry;
  dashboard.set({ page: undefined, inbox: need && need.kind !== "interrupted" ? { id: need.id, top: 0 } : undefined });
  return `This is ${row.goal_id}, in ${projectName(row.project)}.`;
}

async function leave(dashboard: Dashboard): Promise<void> {
  const { from } = openedOn(dashboard) ?? {};
  let page: Page | undefined;
  try {
    if (from) await switchTo(dashboard, from.root, from.goalId);
    page = from?.page;
  } finally {
    // A project that has become unreadable must not trap the person on this page.
    dashboard.set({ page, inbox: undefined });
  }
  if (page) await dashboard.reloadPage();
}

function goTo(dashboard: Dashboard, { row }: Entry): Promise<void> {
  return switchTo(dashboard, row.project, row.goal_id ?? "");
}

async function restart(dashboard: Dashboard, only?: ShownRow): Promise<Outcome> {
  dashboard.say("busy", only ? `Starting the team of ${only.goal_id}…` : "Starting the teams that were running…");
  const { upAll } = await import("../../launcher/projects/up-all.js");
  const { projects } = await upAll(optionsOf(dashboard), only);
  await openedOn(dashboard)?.watcher.refresh();
  const started = projects.flatMap(({ outcome, goal_id }) => (outcome === "started" ? (goal_id ?? []) : []));
  const done = started.length > 0 ? `Started ${listOf(started)}.` : "";
  const failures = projects.flatMap(({ outcome, goal_id, problem }) =>
    outcome === "failed" && problem ? `${goal_id} did not start: ${problem.error} ${nextStep(problem)}` : [],
  );
  if (failures.length > 0) return dashboard.say("refused", [done, ...failures].join(" ").trim());
  return done || "No team was interrupted, so there is nothing to start.";
}

function leaveStopped(dashboard: Dashboard, entry: Entry): Confirm {
  return {
    kind: "confirm",
    title: `Leave the team of ${entry.row.goal_id} stopped?`,
    text: "As after loopx down, its claims are released, its work is kept, and up --all does not start it.",
    verb: "leave it stopped",
    run: async () => {
      await goTo(dashboard, entry);
      await (await import("../../launcher/team/down.js")).down(dashboard.session);
      await openedOn(dashboard)?.watcher.refresh();
      return `The team of ${entry.row.goal_id} stays stopped.`;
    },
  };
}

async function forget(dashboard: Dashboard): Promise<string> {
  const { forgotten } = forgetProject(optionsOf(dashboard), selectedEntry(dashboard.state)?.row.project ?? "");
  await openedOn(dashboard)?.watcher.refresh();
  return `${projectName(forgotten)} is off the list.`;
}

function move(dashboard: Dashboard, key: string): void {
  const { page } = dashboard.state;
  if (!isProjectsPage(page)) return;
  const index = Math.max(0, Math.min(page.index + (STEPS[key] ?? 1), page.entries.length - 1));
  show(dashboard, { ...page, index, detailTop: 0 });
}

function nextItem(dashboard: Dashboard): void {
  const { page } = dashboard.state;
  if (!isProjectsPage(page)) return;
  const items = page.entries.flatMap(({ need }, index) => (need ? index : []));
  const index = items.find((each) => each > page.index) ?? items[0];
  if (index === undefined) dashboard.say("refused", "Nothing needs you.");
  else show(dashboard, { ...page, index, detailTop: 0 });
}

/** Scrolls the selected entry's text if that is too long to be shown whole, and else the list. */
function scroll(dashboard: Dashboard, key: string): void {
  const { state } = dashboard;
  const { page } = state;
  if (!isProjectsPage(page)) return;
  const direction = key === "PgUp" || key === "Ctrl-u" ? -1 : 1;
  const area = inside({ width: state.size.columns, height: layoutOf(state).body });
  const { list, detail, lines, top } = windowOf(state, page, area);
  const index = Math.max(0, Math.min(page.index + direction * list.height, page.entries.length - 1));
  const detailTop = Math.max(0, top + direction * Math.max(1, detail.height - 1));
  show(dashboard, lines.length > detail.height ? { ...page, detailTop } : { ...page, index, detailTop: 0 });
}
