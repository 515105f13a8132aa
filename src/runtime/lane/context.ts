import { WORKFLOWS } from "../../capabilities/workflows.js";
import type { Lane, Team } from "../../config/team.js";
import type { Session } from "../../control/session.js";
import type { Env } from "../../system/files.js";
import { localExecutor } from "../../system/local-executor.js";
import type { LaneContext } from "../types.js";
import { SharedFolder } from "../workspace/shared-folder.js";
import { WorktreeWorkspace } from "../workspace/worktree.js";
import { laneLogPath, worktreeOf } from "./files.js";
import { LaneLog, type Screen } from "./log.js";
export function newLaneContext(session: Session, team: Team, lane: Lane, env: Env, screen?: Screen): LaneContext {
  const { project, goalId } = session;
  const worktree = worktreeOf(project, goalId, team, lane);
  const asLane = session.with({ actor: { id: lane.id } });
  return {
    session: asLane,
    team,
    lane,
    env,
    log: new LaneLog(laneLogPath(project, goalId, lane.id), screen),
    workspace: worktree ? new WorktreeWorkspace(asLane, worktree) : new SharedFolder(project.root),
    executor: localExecutor,
    workflows: WORKFLOWS,
  };
}
