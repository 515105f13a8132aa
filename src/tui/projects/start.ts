import type { Session, SessionOptions } from "../../control/session.js";
import { envForVisit } from "../../launcher/projects/environment.js";
import { listProjects } from "../../launcher/projects/list.js";
import { openProject, setEnv } from "./switch.js";

/** Outside any project, the dashboard stands on the goal that is first in the list. Undefined if none can be read. */
export async function firstGoal(options: SessionOptions): Promise<Session | undefined> {
  const first = (await listProjects(options)).projects.find(({ counts }) => counts);
  if (!first?.goal_id) return undefined;
  const session = (await openProject(first.project, options)).with({ goalId: first.goal_id });
  setEnv(envForVisit(session, process.env));
  return session;
}
