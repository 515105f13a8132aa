// Puts a person in front of the dashboard, whether or not the team runs yet.

import type { Session } from "../../control/session.js";
import { isUp, localLanes } from "../../control/team/lanes.js";
import { tmux } from "../../tmux/tmux.js";
import { type Launch, launchFolder, readLaunch, writeDashboardScript } from "../team/launch.js";
import { up } from "../team/up.js";
import { ensureDashboard, findSession, requireSession } from "./team-session.js";

/** What the team on this machine was started with. Undefined unless some lane of it is up. */
export async function runningLaunch(session: Session): Promise<Launch | undefined> {
  const isRunning = (await session.read(localLanes)).some(isUp) && (await findSession(session));
  return isRunning ? readLaunch(launchFolder(session)) : undefined;
}

/** A running team stays as it is: it may be a preset's, or have lanes that were stopped on purpose. */
export async function showDashboard(session: Session, onStarted: (warnings: string[]) => void): Promise<void> {
  const running = await runningLaunch(session);
  if (!running) onStarted((await up(session)).warnings);
  const home = await requireSession(session);
  if (running) await ensureDashboard(home, writeDashboardScript(session, running));
  const pane = (await tmux.panes(home.id)).find(({ isDashboard }) => isDashboard);
  if (pane) await tmux.run(["select-window", "-t", pane.id], ["select-pane", "-t", pane.id]);
  await tmux.attach(home.id);
}
