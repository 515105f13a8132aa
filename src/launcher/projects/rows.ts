// What `status --all` and the dashboard show of one project.

import { EMPTY_TEAM, type Team } from "../../config/team.js";
import type { Board } from "../../control/board.js";
import { criteriaCount } from "../../control/criteria/view.js";
import { type InboxItem, inboxOf } from "../../control/gates/inbox.js";
import type { Session } from "../../control/session.js";
import { isUp, listLanes } from "../../control/team/lanes.js";
import { type Counts, countsOf } from "../../control/views/status.js";
import type { CriteriaCount } from "../../kernel/criteria.js";
import { LoopxError, messageOf, refusal } from "../../kernel/errors.js";
import { clip } from "../../kernel/text.js";
import { shellLine } from "../../system/shell.js";
import { ownLanes, wasInterrupted } from "./interrupted.js";

const TEXT_BYTES = 160;

export interface Need {
  /** `interrupted` is a team that was running and that nobody stopped. It stands for all its dead lanes. */
  kind: InboxItem["kind"] | "interrupted";
  /** A todo's id or a lane's, or else a fixed word. */
  id: string;
  text: string;
  /** Settles it, from any folder. */
  command: string;
}

export interface Problem {
  error_code: string;
  error: string;
  hint: string;
}

export interface ProjectRow {
  /** Its folder. */
  project: string;
  /** Null, like `counts`, if the board cannot be read. */
  goal_id: string | null;
  objective: string;
  paused: boolean;
  /** Whether any lane is up, on any host. */
  running: boolean;
  /** Its team on this host was running, and nobody stopped it. */
  interrupted: boolean;
  /** How many things need a person. `items` may have only the first of them. */
  needs_you: number;
  items: Need[];
  counts: Counts | null;
  /** Absent or null for a goal with no criteria. */
  criteria?: CriteriaCount | null;
  problem: Problem | null;
}

/** One row for each goal. A goal that cannot be read, or a mistake in `loopx.toml`, is that row's `problem`. */
export async function rowsOf(opened: Session): Promise<ProjectRow[]> {
  const goals = await opened.store.goalIds();
  if (goals.length === 0) throw refusal("no_goal", "It has no goal.", "Run loopx connect");
  let problem: Problem | null = null;
  const team = await opened.team().catch((error: unknown) => {
    problem = problemOf(error);
    return EMPTY_TEAM;
  });
  const rows: ProjectRow[] = [];
  for (const goalId of goals) {
    const session = opened.with({ goalId });
    const read = session.read((board) => goalRow(session, board, team, placeFlags(session, goals.length > 1)));
    rows.push(
      await read.then(
        (row) => ({ ...row, problem }),
        (error: unknown) => ({ ...failedRow(session.project.root, error), goal_id: goalId }),
      ),
    );
  }
  return rows;
}

export function failedRow(project: string, error: unknown): ProjectRow {
  const unknown = { goal_id: null, objective: "", paused: false, running: false, interrupted: false };
  return { project, ...unknown, needs_you: 0, items: [], counts: null, problem: problemOf(error) };
}

export function problemOf(error: unknown): Problem {
  return error instanceof LoopxError
    ? { error_code: error.code, error: error.message, hint: error.hint }
    : { error_code: "unreadable", error: messageOf(error), hint: "Run loopx doctor" };
}

/** What needs a person, then what cannot be read, then what runs. */
export function byAttention(a: ProjectRow, b: ProjectRow): number {
  const rank = (row: ProjectRow): number => [row.needs_you > 0, row.problem !== null, row.running, true].indexOf(true);
  const order = (x: string, y: string): number => Number(x > y) - Number(x < y);
  return rank(a) - rank(b) || order(a.project, b.project) || order(a.goal_id ?? "", b.goal_id ?? "");
}

export function placeFlags({ project, goalId }: Pick<Session, "project" | "goalId">, withGoal: boolean): string[] {
  const isUsual = project.registry === `${project.root}/.loopx/registry.json`;
  return [
    ...["--project", project.root],
    ...(isUsual ? [] : ["--registry", project.registry]),
    ...(withGoal ? ["--goal-id", goalId] : []),
  ];
}

async function goalRow(session: Session, board: Board, team: Team, place: string[]): Promise<ProjectRow> {
  const lanes = await listLanes(board);
  const own = ownLanes(lanes, session.store.shared);
  const interrupted = await wasInterrupted(session, board, own);
  const inbox = await inboxOf(board, interrupted ? lanes.filter((lane) => !own.includes(lane)) : lanes, team);
  const items = inbox.items.map(
    (item): Need => ({
      kind: item.kind,
      id: item.id,
      text: textOf(item),
      command: `${commandFor(item, own.some(isUp))} ${shellLine(place)}`,
    }),
  );
  const text = "Its team was running, and nobody stopped it";
  if (interrupted) items.unshift({ kind: "interrupted", id: ":interrupted", text, command: "loopx up --all" });
  return {
    project: session.project.root,
    goal_id: session.goalId,
    objective: clip(board.goal.policy.objective, TEXT_BYTES),
    paused: board.goal.paused,
    running: lanes.some(isUp),
    interrupted,
    needs_you: inbox.count + Number(interrupted),
    items,
    counts: countsOf(board.goal),
    criteria: await criteriaCount(board),
    problem: null,
  };
}

function commandFor({ kind, id, command }: InboxItem, teamIsUp: boolean): string {
  if (kind === "prompt") return "loopx attach";
  if (kind === "broken") return teamIsUp ? shellLine(["loopx", "lane", "restart", id]) : "loopx up";
  return command;
}

function textOf({ kind, text, cause, first }: InboxItem): string {
  const start = clip(text, TEXT_BYTES / 2);
  if (kind === "no_lane") return [`${start}:`, cause, first].filter(Boolean).join(" ");
  return clip(kind === "blocked" ? `${start}: ${cause}` : text, TEXT_BYTES);
}
