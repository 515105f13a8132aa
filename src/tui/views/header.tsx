import type { ReactNode } from "react";
import { describeMet } from "../../kernel/criteria.js";
import { isBusy, type State } from "../state.js";
import { join, type Line, line, type Part, spread, widthOf } from "../text.js";
import { accent, bad, bold, DOT, dim, good, special, warn } from "../theme.js";
import { Lines } from "./lines.js";

export const LOGO: Line = bold(accent(" loopx"));

export function Header({ state }: { state: State }): ReactNode {
  const { goal_id, goals, objective, inbox, paused } = state.overview;
  const width = state.size.columns;
  const position = goals.length > 1 && dim(` (${goals.indexOf(goal_id) + 1}/${goals.length})`);
  const goal = line(LOGO, " ", bold(goal_id), position, objective && line(DOT, objective));
  const needs = inbox.count > 0 && bold(warn(`▲ ${inbox.count} need${inbox.count === 1 ? "s" : ""} you`));
  const right = join([paused && special("‖ goal paused"), criteriaMet(state), activity(state), needs], "  ");
  return <Lines width={width} height={1} lines={[spread(goal, widthOf(right) > 0 && line(" ", right), width - 1)]} />;
}

function criteriaMet({ overview: { criteria } }: State): Part {
  if (!criteria?.total) return undefined;
  const said = describeMet(criteria);
  if (criteria.failed > 0) return bad(`✗ ${said}`);
  return criteria.accepted ? good(`✓ ${said}`) : line(said);
}

function activity({ overview: { workers, running, columns, criteria } }: State): Part {
  const busy = workers.filter((worker) => isBusy(worker) && worker.claim).length;
  const { ready, claimed, waiting, done } = columns;
  if (busy > 0) return good(`● ${busy} working`);
  const isDrained = done.count > 0 && ready.count + claimed.count + waiting.count === 0;
  if (isDrained && criteria?.accepted !== false) return good("✓ all done");
  return dim(running ? "○ idle" : "■ not running");
}
