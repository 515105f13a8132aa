import { connectedProjects, findIndexed, openToRead } from "../../control/project/other-projects.js";
import type { Project } from "../../control/project/project.js";
import type { SessionOptions } from "../../control/session.js";
import { refusal } from "../../kernel/errors.js";
import type { Env } from "../../system/files.js";
import { byAttention, failedRow, type ProjectRow, rowsOf } from "./rows.js";

/** How long the list waits for shared boards. They are asked side by side. */
const PATIENCE_MS = 2000;

/** Every goal of every connected project, the neediest first. It changes none of them. */
export async function listProjects(options: SessionOptions): Promise<{ projects: ProjectRow[] }> {
  const env = options.env ?? process.env;
  const rows: ProjectRow[] = [];
  const shared: Project[] = [];
  for (const entry of connectedProjects(options)) {
    try {
      const project = findIndexed(entry);
      // SQLite blocks the process while it is read, which must not count against a server's time.
      if (project.settings.store) shared.push(project);
      else rows.push(...(await read(project, env)));
    } catch (error) {
      rows.push(failedRow(entry.root, error));
    }
  }
  const answers = shared.map((project) =>
    inTime(project, read(project, env)).catch((error: unknown) => failedRow(project.root, error)),
  );
  return { projects: [...rows, ...(await Promise.all(answers)).flat()].sort(byAttention) };
}

async function read(project: Project, env: Env): Promise<ProjectRow[]> {
  const session = await openToRead(project, env);
  return rowsOf(session).finally(() => session.close());
}

/** The connection is not cancelled: it ends by its own, longer deadline. */
function inTime<T>({ settings }: Project, work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const message = `${settings.store} gave no answer within ${PATIENCE_MS / 1000} seconds.`;
    const late = refusal("store_unreachable", message, "Run loopx status, which waits longer.");
    const timer = setTimeout(reject, PATIENCE_MS, late);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
