import { execFile } from "node:child_process";
import * as z from "zod/mini";
import { connectedProjects, findIndexed } from "../../control/project/other-projects.js";
import { locateProject, type ProjectPaths } from "../../control/project/project.js";
import { type IndexEntry, isGone } from "../../control/project/registry.js";
import type { SessionOptions } from "../../control/session.js";
import { refusal } from "../../kernel/errors.js";
import { loopxArgv } from "../../system/installation.js";
import { parseJson } from "../../system/json.js";
import { hasLaunch, launchFolder, readLaunch } from "../team/launch.js";
import { envForRestart, makeSocketFolder } from "./environment.js";
import { listProjects } from "./list.js";
import { type Problem, type ProjectRow, placeFlags, problemOf } from "./rows.js";

/** A team that takes longer than this to start must not keep the others down. */
const START_MS = 180_000;

export interface Restart {
  /** `started` is also what a dry run would do. `stopped` was not running, and stays so. */
  outcome: "started" | "failed" | "running" | "stopped";
  /** The lanes that were started. */
  lanes: string[];
  warnings: string[];
}

export type RestartedRow = ProjectRow & Restart;
type Attempt = Restart & { problem?: Problem };

const startedSchema = z.object({
  lanes: z.array(z.object({ lane_id: z.string(), started: z.boolean() })),
  warnings: z.array(z.string()),
});
const problemSchema = z.object({ error_code: z.string(), error: z.string(), hint: z.string() });

/** Starts the teams that were running on this host and that nobody stopped. One that fails does not stop the rest. */
export async function upAll(
  options: SessionOptions,
  only?: Pick<ProjectRow, "project" | "goal_id">,
): Promise<{ projects: RestartedRow[] }> {
  const before = await listProjects(options);
  const attempts = new Map<string, Attempt>();
  const keyOf = (project: string, goalId: string | null): string => `${project}\n${goalId}`;
  const entries = connectedProjects(options);
  const rows = before.projects.filter((row) => !only || (row.project === only.project && row.goal_id === only.goal_id));
  for (const entry of entries) {
    for (const goalId of goalsToTry(entry, rows))
      attempts.set(keyOf(entry.root, goalId), await restart(entry, goalId, options));
  }
  const { projects } = attempts.size > 0 && !options.dryRun ? await listProjects(options) : before;
  return {
    projects: projects.flatMap((row): RestartedRow[] => {
      const { goals = [] } = entries.find(({ root }) => root === row.project) ?? {};
      // A board that cannot be read has one row, but each of its teams has an outcome.
      const tried = (row.goal_id === null ? goals : [row.goal_id]).flatMap((goal_id) => {
        const attempt = attempts.get(keyOf(row.project, goal_id));
        return attempt ? { ...row, goal_id, ...attempt } : [];
      });
      return tried.length > 0
        ? tried
        : [{ ...row, outcome: row.running ? "running" : "stopped", lanes: [], warnings: [] }];
    }),
  };
}

/** A board that cannot be read from here may be readable in its team's own environment, so that gets a try too. */
function goalsToTry(entry: IndexEntry, rows: ProjectRow[]): string[] {
  return rows
    .filter((row) => row.project === entry.root && (row.interrupted || row.counts === null))
    .flatMap(({ goal_id }) => goal_id ?? entry.goals)
    .filter((goalId) => hasLaunch({ project: pathsOf(entry), goalId }));
}

/** Where the project is, or else where it would usually be. */
function pathsOf(entry: IndexEntry): ProjectPaths {
  const { root, registry = `${root}/.loopx/registry.json` } = entry;
  try {
    if (!isGone(entry)) return locateProject({ project: root, registry, env: {} }, true);
  } catch {
    // Its registry is damaged, which the restart will report.
  }
  return { root, registry, runtimeRoot: `${root}/.loopx/runtime`, checkout: root };
}

/** In a process of its own, since tmux, git and the agents all take their settings from the environment. */
async function restart(entry: IndexEntry, goalId: string, options: SessionOptions): Promise<Attempt> {
  try {
    const team = { project: findIndexed(entry), goalId };
    const env = envForRestart(readLaunch(launchFolder(team))?.env ?? {}, options.env ?? process.env);
    if (!options.dryRun) makeSocketFolder(env);
    const flags = ["--resume", "--json", ...placeFlags(team, true), ...(options.dryRun ? ["--dry-run"] : [])];
    const [program = "", ...args] = loopxArgv("up", ...flags);
    const settings = { cwd: entry.root, env, timeout: START_MS, killSignal: "SIGKILL" } as const;
    const { stdout, cause } = await new Promise<{ stdout: string; cause: string }>((resolve) => {
      execFile(program, args, settings, (error, stdout, stderr) =>
        resolve({ stdout, cause: error?.killed ? `it took over ${START_MS / 1000} seconds` : stderr.trim() }),
      );
    });
    const answer = parseJson(stdout);
    const started = startedSchema.safeParse(answer).data;
    if (started) {
      const lanes = started.lanes.flatMap((lane) => (lane.started ? lane.lane_id : []));
      return { outcome: "started", lanes, warnings: started.warnings };
    }
    const problem = problemSchema.safeParse(answer).data;
    if (!problem) throw refusal("start_failed", `It did not start: ${cause || "its process died"}.`, "Run loopx up");
    if (problem.error_code === "already_running") return { outcome: "running", lanes: [], warnings: [] };
    if (problem.error_code === "not_interrupted") return { outcome: "stopped", lanes: [], warnings: [] };
    return { outcome: "failed", lanes: [], warnings: [], problem };
  } catch (error) {
    return { outcome: "failed", lanes: [], warnings: [], problem: problemOf(error) };
  }
}
