// Watches the team's files, and only reports: an agent or a merge may have made the edit, so a person applies it.

import { isDeepStrictEqual } from "node:util";
import { type FSWatcher, watch } from "chokidar";
import { hasCode, messageOf, messageWithHint } from "../kernel/errors.js";
import { teamChanges, teamFiles } from "../launcher/team/changes.js";
import { isWithin } from "../system/files.js";
import type { Dashboard } from "./dashboard.js";
import { hasPane, type State } from "./state.js";

type Findings = Pick<State, "edit" | "teamMistake">;

/** An editor may empty a file before it writes it, and a merge changes several files. */
const SETTLE_MS = 80;
const RETRY_MS = 2000;

/** Keeps `edit` and `teamMistake` in step with the files and the running lanes. Returns the function that stops it. */
export function watchTeam(dashboard: Dashboard): () => Promise<void> {
  let watcher: FSWatcher | undefined;
  let watched: string[] = [];
  let lanesSeen = "";
  let watchError: string | undefined;
  let timer: NodeJS.Timeout | undefined;
  let checking = Promise.resolve();
  let isStopped = false;
  let lastEdit: State["edit"];

  const schedule = (): void => {
    clearTimeout(timer);
    if (isStopped) return;
    timer = setTimeout(() => {
      checking = checking.then(check);
    }, SETTLE_MS);
  };
  const follow = async (files: string[]): Promise<void> => {
    if (isDeepStrictEqual(files, watched)) return;
    await watcher?.close();
    [watched, watchError] = [files, undefined];
    // A `prompt_file` that names a folder by mistake must not have its whole tree watched.
    const ignored = (path: string): boolean => !files.includes(path) && files.some((file) => isWithin(path, file));
    // The check on `ready` finds an edit that was made while nothing watched.
    watcher = watch(files, { ignoreInitial: true, ignored }).on("all", schedule).on("ready", schedule);
    watcher.on("error", (error) => {
      watchError = `Edits to the team's files may go unnoticed: ${messageOf(error)}`;
      schedule();
    });
  };
  const read = async (): Promise<Findings> => {
    await follow(teamFiles(dashboard.session));
    const { changes = [], digest = "" } = (await teamChanges(dashboard.session)) ?? {};
    if (changes.length === 0) lastEdit = undefined;
    else if (digest !== lastEdit?.digest) lastEdit = { changes, digest, replacedAt: lastEdit && Date.now() };
    return { edit: lastEdit, teamMistake: watchError };
  };
  const check = async (): Promise<void> => {
    const { session } = dashboard;
    const { edit, teamMistake } = await read().catch((error: unknown): Findings => {
      if (!hasCode(error, "store_unreachable", "kernel_busy")) return { teamMistake: messageWithHint(error) };
      // That is no mistake in a file, and no edit will announce its end.
      setTimeout(schedule, RETRY_MS).unref();
      return dashboard.state;
    });
    // With no team running, the overview shows the file's lanes, or its mistake.
    await dashboard.refresh();
    // It has switched goals meanwhile, which has scheduled another check.
    if (session !== dashboard.session) return;
    if (edit === dashboard.state.edit && teamMistake === dashboard.state.teamMistake) return;
    dashboard.set({ edit, teamMistake });
    if (dashboard.state.page?.kind === "edit") await dashboard.reloadPage();
  };
  const noticeLanes = (): void => {
    const { goal_id, workers } = dashboard.state.overview;
    const lanes = workers.filter(({ kind }) => kind === "lane").map((lane) => [lane.name, hasPane(lane)]);
    const seen = JSON.stringify([dashboard.session.project.root, goal_id, lanes]);
    if (seen !== lanesSeen) schedule();
    lanesSeen = seen;
  };

  const unsubscribe = dashboard.subscribe(noticeLanes);
  noticeLanes();
  return async () => {
    isStopped = true;
    unsubscribe();
    clearTimeout(timer);
    await checking;
    await watcher?.close();
  };
}
