// Moves a dashboard to another goal, in its own project or another.
import { connectedProjects, findIndexed, openToRead } from "../../control/project/other-projects.js";
import type { Session, SessionOptions } from "../../control/session.js";
import { refusal } from "../../kernel/errors.js";
import { envForVisit } from "../../launcher/projects/environment.js";
import type { Env } from "../../system/files.js";
import type { Dashboard } from "../dashboard.js";

interface Visits {
  /** Where the dashboard began, and the environment that it had there. */
  home: Session;
  env: Env;
  /** By folder. They stay open, since a page or a dialog may still use one. */
  opened: Map<string, Session>;
}

/** Enough for a write to the board, and not for starting a team. */
const BRIEF_WORK_MS = 2000;

const visits = new WeakMap<Dashboard, Visits>();

export async function switchTo(dashboard: Dashboard, root: string, goalId: string): Promise<void> {
  const { session: current } = dashboard;
  if (current.project.root === root && current.goalId === goalId) return;
  // That work would go on in the other team's tmux server.
  if (!(await dashboard.othersFinish(BRIEF_WORK_MS)))
    throw refusal("busy", "Something is still under way here.", "Try again when it is done.");
  const { home, env, opened } = visitsOf(dashboard);
  const isHome = root === home.project.root;
  const project = isHome ? home : (opened.get(root) ?? (await openProject(root, optionsOf(dashboard))));
  if (!isHome) opened.set(root, project);
  const session = project.with({ goalId });
  try {
    await dashboard.show(session, () => {
      const visiting = { ...envForVisit(session, env), ...(isHome && { LOOPX_STORE: env.LOOPX_STORE }) };
      setEnv(isHome && goalId === home.goalId ? env : visiting);
    });
  } catch (error) {
    if (project.store !== current.store && opened.delete(root)) await project.close();
    throw error;
  }
}

/** A session for the person. Like the list, opening it changes nothing. */
export async function openProject(root: string, options: SessionOptions): Promise<Session> {
  const entry = connectedProjects(options).find((each) => each.root === root) ?? { root, goals: [] };
  return (await openToRead(findIndexed(entry), options.env ?? process.env)).with({ dryRun: false });
}

/** Who asks for other projects. */
export function optionsOf(dashboard: Dashboard): SessionOptions {
  const { home, env } = visitsOf(dashboard);
  return { agentId: home.actor.id, env };
}

function visitsOf(dashboard: Dashboard): Visits {
  const known = visits.get(dashboard);
  if (known) return known;
  const first: Visits = { home: dashboard.session, env: { ...process.env }, opened: new Map() };
  visits.set(dashboard, first);
  dashboard.onClose(async () => {
    setEnv(first.env);
    await Promise.allSettled([...first.opened.values()].map((session) => session.close()));
  });
  return first;
}

/** The tmux client, and all that the dashboard starts, read the process's own environment. */
export function setEnv(env: Env): void {
  for (const name of new Set([...Object.keys(process.env), ...Object.keys(env)])) {
    if (env[name] === undefined) delete process.env[name];
    else process.env[name] = env[name];
  }
}
