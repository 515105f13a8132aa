// Ready todos that neither a lane nor a known outside agent can take, and what a person can do about each.

import { EMPTY_TEAM, TEAM_FILE, type Team, workerOf } from "../../config/team.js";
import { dueFor } from "../../kernel/acceptance.js";
import { criterionLabel } from "../../kernel/criteria.js";
import { withoutHost } from "../../kernel/hosts.js";
import { type NoLane, whyNoLane } from "../../kernel/no-lane.js";
import { misfit, type Route, readyRoutes, type Worker, wholeRouteOf } from "../../kernel/routing.js";
import { PERSON, type Todo } from "../../kernel/state/model.js";
import { shortId } from "../../kernel/state/todo.js";
import { nearest } from "../../system/suggest.js";
import type { Board } from "../board.js";
import { versionOf } from "../criteria/progress.js";
import { approvedCriteria } from "../criteria/records.js";
import { outsideWorkers } from "../team/agents.js";
import { isUp, laneRows } from "../team/lanes.js";

export interface WayOut {
  command: string;
  /** What must be done before the command. */
  first?: string;
  /** The other way. */
  otherwise?: string;
  /** Present if the command only hands the todo to other lanes: the same as an edit. */
  reroute?: { assign?: ""; for_role?: string };
}

export interface Stranded extends WayOut {
  todo: Todo;
  reason: string;
}

export interface Takers {
  /** As `loopx.toml` has it now. It counts while no lane is running. */
  team?: Team;
  /** An outside agent that is asking for work, and may not be known yet. */
  caller?: Worker;
}

/**
 * At most `limit`, and how many there are. It asks routes, not todos, so its cost does not grow with the board.
 * None until a lane has been started, since until then the work may be meant for agents that have yet to come.
 * A lane that is stopped or dead still counts: a person has stopped it, or is told that it died.
 */
export async function strandedTodos(
  board: Board,
  limit: number,
  { team = EMPTY_TEAM, caller }: Takers = {},
): Promise<{ count: number; stranded: Stranded[] }> {
  const routes = readyRoutes(board.goal).filter(({ route }) => route.assigned_to !== PERSON);
  const rows = routes.length > 0 ? [...(await laneRows(board)).values()] : [];
  const found = { count: 0, stranded: [] as Stranded[] };
  if (rows.length === 0) return found;
  const running = rows.some(isUp);
  const workers = [...rows.map(({ worker }) => worker), ...(running ? [] : team.lanes.map(workerOf))];
  const lanes = [...new Map(workers.map((worker) => [JSON.stringify(worker), worker])).values()];
  const outsiders = [...(await outsideWorkers(board, team)), ...(caller ? [caller] : [])];
  // `turn run-once` gives an outside agent a worktree if the team's lanes have one.
  const lands = lanes.some((lane) => lane.lands);
  const isTaken = (route: Route): boolean =>
    lanes.some((lane) => !misfit(route, lane)) || outsiders.some((agent) => !misfit(route, { ...agent, lands }));

  for (const { key, route } of routes) {
    // `--land` and `--base` are not in the route, so where they could strand a todo, the first few are looked at.
    if (isTaken({ ...route, worktree: true })) continue;
    const isAll = !isTaken(route);
    const first = await board.todos({ route: key, limit: isAll ? Math.max(1, limit - found.stranded.length) : limit });
    const todos = first.filter((todo) => todo.kind !== "sync" && !isTaken(wholeRouteOf(todo)));
    found.count += isAll && todos.length === first.length ? (board.goal.routes[key] ?? 0) : todos.length;
    for (const todo of todos.slice(0, limit - found.stranded.length)) {
      const why = whyNoLane(wholeRouteOf(todo), lanes) as NoLane;
      found.stranded.push({ todo, reason: why.reason, ...(await wayOut(board, todo, why, lanes, running)) });
    }
  }
  return found;
}

async function wayOut(board: Board, todo: Todo, why: NoLane, lanes: Worker[], running: boolean): Promise<WayOut> {
  const id = shortId(todo.id);
  const route = wholeRouteOf(todo);
  const newLane = laneFor(route, why, lanes, running);
  const otherwise = `Or ${newLane.first?.replace(/^G/, "g") ?? "start a lane for it:"} ${newLane.command}`;
  if (todo.kind === "review") return { command: `loopx todo review ${id} --approve`, otherwise };
  if (todo.acceptance === "trial") {
    const [due] = dueFor("trial", await approvedCriteria(board), await versionOf(board));
    const command = `loopx criterion verdict ${due ? criterionLabel(due.id) : "ID"} --pass --evidence "…"`;
    return { command, first: "Try the product yourself, and give each criterion --pass or --fail:", otherwise };
  }
  const reroute = rerouteFor(route, lanes);
  if (reroute) {
    const flags = [
      reroute.assign === "" && '--assign ""',
      reroute.for_role !== undefined && `--for-role ${reroute.for_role || '""'}`,
    ];
    return { command: `loopx todo update ${id} ${flags.filter(Boolean).join(" ")}`, otherwise, reroute };
  }
  if (why.lacks === "model" && todo.kind !== "plan") return { command: `loopx todo update ${id} --run "…"`, otherwise };
  return newLane;
}

/** The least change to a todo's lane and role after which some lane takes it. A mistyped role is corrected. */
function rerouteFor(route: Route, lanes: Worker[]): WayOut["reroute"] {
  if (route.step || route.landing) return undefined;
  const roles = [...new Set(lanes.map(({ role }) => role))];
  const meant = route.for_role && nearest(route.for_role, roles);
  for (const role of [route.for_role, ...(meant ? [meant] : []), undefined, ...roles])
    if (lanes.some((lane) => !misfit({ ...route, assigned_to: undefined, for_role: role }, lane)))
      return {
        assign: route.assigned_to ? "" : undefined,
        for_role: role === route.for_role ? undefined : (role ?? ""),
      };
  return undefined;
}

/** How to get a lane that takes the route. `lane add` needs a running team, and cannot give every setting. */
function laneFor(route: Route, { lacks }: NoLane, lanes: Worker[], running: boolean): WayOut {
  const { assigned_to, for_role, needs, shell, worktree } = route;
  const needsModel = !shell && !route.step && !route.landing;
  const isNewAgent = !lanes.some(({ takes }) => takes === (shell ? "shell" : "model"));
  const like = lanes.find(
    (lane) => !misfit({ ...route, assigned_to: undefined, excluded: undefined, for_role: for_role && lane.role }, lane),
  );
  const isTaken = (name: string): boolean => lanes.some(({ id }) => withoutHost(id) === name);
  const stem = withoutHost(assigned_to ?? for_role ?? (shell ? "shell" : "builder"));
  let name = stem;
  for (let number = 2; isTaken(name); number++) name = `${stem}-${number}`;

  const isRenamed = assigned_to !== undefined && name !== stem;
  if (running && !isRenamed && (like || (isNewAgent && !needs && lacks !== "worktree"))) {
    const source = like ? `--like ${withoutHost(like.id)}` : `--agent ${shell ? "shell" : "claude"}`;
    return { command: `loopx lane add ${name} ${source}${for_role ? ` --role ${for_role}` : ""}` };
  }
  const settings = [
    needsModel && "a model",
    assigned_to && `id = "${stem}"`,
    !assigned_to && for_role && `role = "${for_role}"`,
    shell && 'agent = "shell"',
    needs && `capabilities = ${JSON.stringify(needs)}`,
    worktree && 'workspace = "worktree"',
    lacks === "open_lane" && "no only_role",
  ];
  const first = `Give ${TEAM_FILE} ${lacks === "other_lane" ? "another" : "a"} lane with ${settings.filter(Boolean).join(" and ")}, then run:`;
  return { first, command: running ? "loopx lane reload" : "loopx up" };
}
