// Each new command is tried once on the project as it was before any work. One lane does that, between its turns.

import * as z from "zod/mini";
import { type Lane, type Team, usesWorktrees } from "../../config/team.js";
import type { Criterion } from "../../kernel/criteria.js";
import type { Board } from "../board.js";
import { defineLiveRow } from "../records.js";
import { isUp, listLanes } from "../team/lanes.js";
import { hasSandbox } from "../team/sandbox.js";
import { allCriteria, CRITERIA } from "./records.js";

const KEY = "baseline";
const RUNNER = defineLiveRow(KEY, z.object({ agent: z.string() }));

/** A sandbox lets a plan's commands be tried before the person reads it. */
export async function untriedCommands(board: Board, isConfined: boolean): Promise<Criterion[]> {
  const untried = (await allCriteria(board)).filter(
    ({ check, baseline, proposed }) => check !== undefined && !baseline && (isConfined || !proposed),
  );
  // A planner that is still at work may yet change its mind.
  const planning = untried.some(({ draft }) => draft) ? (await board.claimed()).map(({ id }) => id) : [];
  return untried.filter(({ draft }) => !draft || !planning.includes(draft));
}

/** Whether this lane should try them now, or must wait because its work would change the folder that they are tried in. */
export async function baselineFor(board: Board, team: Team, lane: Lane): Promise<"mine" | "wait" | undefined> {
  if (board.goal.paused || (await untriedCommands(board, hasSandbox(team))).length === 0) return undefined;
  if (lane.workspace === "shared" && usesWorktrees(team.lanes)) return undefined;
  if (!(await isBaselineTaken(board))) return "mine";
  return lane.workspace === "shared" ? "wait" : undefined;
}

/** Whether another lane is trying them. */
async function isBaselineTaken(board: Board): Promise<boolean> {
  const { agent = board.actor.id } = (await RUNNER.get(board, KEY)) ?? {};
  return agent !== board.actor.id && (await listLanes(board)).some((lane) => lane.lane_id === agent && isUp(lane));
}

export async function takeBaseline(board: Board): Promise<boolean> {
  if (await isBaselineTaken(board)) return false;
  RUNNER.set(board, KEY, { agent: board.actor.id });
  return true;
}

export function releaseBaseline(board: Board): void {
  RUNNER.set(board, KEY, null, "board");
}

export async function recordBaseline(board: Board, command: string, baseline: Criterion["baseline"]): Promise<void> {
  for (const criterion of await allCriteria(board))
    if (criterion.check === command && !criterion.baseline)
      await CRITERIA.put(board, criterion.id, { ...criterion, baseline });
}
