import { keepBackup } from "../../control/admin/backups.js";
import type { Session } from "../../control/session.js";
import { orderLanes } from "../../control/team/lane-lifecycle.js";
import { idsOf, isLocal, isUp, type LaneRow, listLanes, localLanes } from "../../control/team/lanes.js";
import { requirePerson } from "../../kernel/authority.js";
import { settleLandings } from "../../runtime/landing/settle.js";
import { recoverAll } from "../../runtime/recovery/lane-lock.js";
import { ProcessTree } from "../../system/process-tree.js";
import { tmux } from "../../tmux/tmux.js";
import { leaveFormerTeam } from "../panes/former-team.js";
import { exclusively, lookUntil, stopRunners } from "../panes/runners.js";
import { findSession } from "../panes/team-session.js";
import { removeLaunch, teamMark } from "./launch.js";

export interface Stopped {
  /** `null` if none was running. */
  session_name: string | null;
  stopped_lanes: string[];
  /** The todos whose turns were cut short. Their work is saved. */
  released_todo_ids: string[];
  /** The other hosts that have lanes up. With `allHosts` those have been told to stop. */
  other_hosts: string[];
  told_other_hosts: boolean;
  warnings: string[];
}

/**
 * Ends all that a team has started on this machine, releases its claims, and keeps its work.
 * With `forNow`, no person has asked for it, so `up --all` starts the team again.
 */
export async function down(
  session: Session,
  input: { drain?: boolean; allHosts?: boolean; forNow?: boolean; signal?: AbortSignal } = {},
): Promise<Stopped> {
  requirePerson(session.actor, "stop the team");
  const before = await session.read(listLanes);
  const former = await leaveFormerTeam(session);
  // The lanes of a moved project have just been ended, and those of a copy's original are not this team's.
  const running = (former ? before : await session.read(listLanes)).filter(isUp);
  const [stopped_lanes, remote] = [idsOf(running.filter(isLocal)), running.filter((lane) => lane.remote)];
  const told_other_hosts = Boolean(input.allHosts) && remote.length > 0;
  if (told_other_hosts) await orderLanes(session, idsOf(remote), { stop: input.drain ? "drain" : "now" });
  if (input.drain) {
    // Running turns finish first, unless an interrupt ends the wait.
    await orderLanes(session, stopped_lanes, { stop: "drain" });
    const isDraining = (lane: LaneRow): boolean => stopped_lanes.includes(lane.lane_id) && isUp(lane);
    await lookUntil(session, listLanes, (lanes) => !lanes.some(isDraining), Infinity, input.signal);
  }

  const [home, released_todo_ids] = await exclusively(
    session,
    async () => [await findSession(session), await stopLocalLanes(session, input.forNow)] as const,
  );
  const other_hosts = [...new Set(remote.map(({ host }) => host))];
  const session_name = home?.name ?? former ?? null;
  const result = { session_name, stopped_lanes, released_todo_ids, other_hosts, told_other_hosts };
  if (session.dryRun) return { ...result, warnings: [] };
  const warnings = await keepBackup(session);
  // This comes last, since the caller may be the dashboard inside that very session.
  if (home) await tmux.run(["kill-session", "-t", home.id]).catch(() => {});
  await new ProcessTree(teamMark(session)).end();
  return { ...result, warnings };
}

/** Returns the todos whose turns it cut short. */
async function stopLocalLanes(session: Session, forNow = false): Promise<string[]> {
  const ids = idsOf(await session.read(localLanes));
  const claimed = await session.read((board) => board.claimed());
  if (!session.dryRun) {
    await stopRunners(session, ids, { forNow });
    await recoverAll(session, "stopped");
    await settleLandings(session, ({ claim }) => ids.includes(claim.agent));
    if (!forNow) removeLaunch(session);
  }
  const inTurns = claimed.filter(({ claim, kind }) => claim.supervised && ids.includes(claim.agent) && kind !== "sync");
  return inTurns.map(({ id }) => id);
}
