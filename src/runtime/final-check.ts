import { newLane, type Team, usesWorktrees } from "../config/team.js";
import type { Session } from "../control/session.js";
import type { Validation } from "../kernel/model.js";
import { stationFor } from "./outside-lane.js";
import { occupy } from "./ownership.js";
import { rescueWork } from "./saved-work.js";
import { copyFiles, runSetup } from "./setup.js";
import { check } from "./turn-state.js";

/** Runs the goal's final check on the integration branch, or in the project where lanes share it. */
export async function runFinalCheck(
  session: Session,
  team: Team,
  signal: AbortSignal,
): Promise<Validation | undefined> {
  const policy = await session.read(async (board) => board.goal.policy);
  if (!policy.final_check) return undefined;
  const workspace = usesWorktrees(team.lanes) ? "worktree" : "shared";
  const station = stationFor(session, team, newLane("final-check", "shell", workspace));
  const bench = { station, policy, signal };
  const checks = [{ command: policy.final_check }];
  if (!station.git) return check(bench, checks);

  const { worktree, branch } = station.git;
  const leave = await occupy(station);
  try {
    const tip = await branch.ensure(policy.base);
    await worktree.ensure(async () => tip);
    await rescueWork(worktree, session.goalId, station.lane.id);
    await worktree.resetTo(tip);
    worktree.note({ start: tip, left: tip });
    await copyFiles(bench, worktree);
    const setup = await runSetup(bench, worktree);
    const result = setup?.passed === false ? setup : await check(bench, checks);
    await worktree.resetTo(tip);
    return result;
  } finally {
    await leave();
  }
}
