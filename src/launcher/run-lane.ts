import type { Session } from "../control/session.js";
import { refusal } from "../kernel/errors.js";
import { LaneLoop } from "../runtime/lane-loop.js";
import { laneRow } from "../runtime/lane-reporter.js";
import { newStation } from "../runtime/station.js";
import { identify } from "../system/process-table.js";
import { readLaunch } from "./launch.js";

/** The program in a lane's pane. Its environment says which lane it is. */
export async function runLane(session: Session, folder: string, signal: AbortSignal): Promise<void> {
  const launch = readLaunch(folder);
  const index = launch?.team.lanes.findIndex(({ id }) => id === process.env.LOOPX_LANE_ID) ?? -1;
  const lane = launch?.team.lanes[index];
  if (!launch || !lane || session.actor.turn)
    throw refusal("forbidden", "Only loopx up starts a lane's runner.", "Run one turn with loopx turn run-once");
  const station = newStation(session, launch.team, lane, { ...process.env }, process.stdout);
  const place = { index, session: launch.sessionName, pane_id: process.env.TMUX_PANE, runner: identify(process.pid) };
  station.log.say("step", `${lane.id} (${lane.agent}) waits for todos`);
  await new LaneLoop(station, laneRow(station, place), signal).run();
}
