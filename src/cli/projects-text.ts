// The text of `status --all` and `up --all`.
import { oneLine, plural } from "../kernel/text.js";
import type { ProjectRow } from "../launcher/projects/rows.js";
import type { RestartedRow } from "../launcher/projects/up-all.js";
import { countsText, needText, nextStep, projectName, stateOf } from "../launcher/projects/words.js";
import { lines, notes, section, table } from "./output.js";

const ITEMS_SHOWN = 5;
const NONE = 'No project is connected. Run loopx connect --objective "…" in one.';

export function projectsText({ projects }: { projects: ProjectRow[] }): string {
  if (projects.length === 0) return NONE;
  const rows = projects.map((row) => [
    projectName(row.project),
    row.goal_id,
    stateOf(row),
    row.needs_you > 0 ? `${row.needs_you} for you` : "",
    countsText(row),
  ]);
  return lines(
    table(rows),
    section("Needs you", lines(...projects.map(needsText))),
    section("Problems", lines(...new Set(projects.map(problemText)))),
  );
}

export function restartedText({ projects, dry_run }: { projects: RestartedRow[]; dry_run?: boolean }): string {
  if (projects.length === 0) return NONE;
  const said = (row: RestartedRow): string => {
    const { outcome, lanes } = row;
    if (outcome === "started") return `${dry_run ? "would start" : "started"} ${plural(lanes.length, "lane")}`;
    if (outcome === "failed") return dry_run ? "would fail" : "failed";
    if (outcome === "running") return "already running";
    return row.counts ? "left stopped" : `${stateOf(row)}; loopx status --all says more`;
  };
  const having = (outcome: RestartedRow["outcome"]): RestartedRow[] =>
    projects.filter((row) => row.outcome === outcome);
  const [started, failed] = [having("started"), having("failed")];
  const rows = [...started, ...failed, ...having("running"), ...having("stopped")];
  return lines(
    table(rows.map((row) => [projectName(row.project), row.goal_id, said(row)])),
    notes(started.flatMap((row) => row.warnings.map((warning) => `${nameOf(row)}: ${warning}`))),
    section("Not started", lines(...new Set(failed.map(problemText)))),
    started.length + failed.length === 0 && "No team was interrupted, so there is nothing to start.",
    started.length > 0 && !dry_run && "Watch them with loopx dashboard --all",
  );
}

function nameOf({ project, goal_id }: ProjectRow): string {
  return `${projectName(project)} (${goal_id})`;
}

function needsText(row: ProjectRow): string | false {
  const shown = row.items.slice(0, ITEMS_SHOWN);
  const more = row.needs_you - shown.length;
  return (
    row.needs_you > 0 &&
    lines(
      nameOf(row),
      ...shown.map((item) => `  ${needText(item)}\n     → ${item.command}`),
      more > 0 && `  … and ${more} more, in loopx dashboard --all`,
    )
  );
}

function problemText({ project, problem }: ProjectRow): string | null {
  return problem && `${projectName(project)}: ${oneLine(problem.error)}\n   → ${nextStep(problem)}`;
}
