// Runs the criteria's commands: once before any work, and then on the tip in each round.

import { recordBaseline, releaseBaseline, takeBaseline, untriedCommands } from "../../control/criteria/baseline.js";
import { beginAcceptance, recordVerdict } from "../../control/criteria/trial.js";
import { hasSandbox } from "../../control/team/sandbox.js";
import { changedScripts } from "../../guard/criterion-scripts.js";
import { type Diff, readDiff } from "../../guard/diff.js";
import { type Criterion, criterionLabel } from "../../kernel/criteria.js";
import { restoreHome } from "../../kernel/privacy.js";
import { SYSTEM, type Validation } from "../../kernel/state/model.js";
import { finishedCounts } from "../../kernel/state/outcome.js";
import { tryGit } from "../../system/git.js";
import { integrationOf } from "../../workspace/goal-branch.js";
import type { Target } from "../checks/pool.js";
import { betweenTurns } from "../checks/run.js";
import { type ValidateOptions, validate } from "../checks/validate.js";
import { show } from "../turn/outcome.js";
import type { CheckContext, LaneContext, RunningTurn, Worked } from "../types.js";
import { reportOf, sayVerdict, tipOf, withPort } from "./shared.js";

/** The `work` stage of the acceptance todo that needs no agent. */
export async function runCommands(turn: RunningTurn): Promise<Worked> {
  const { context, todo } = turn;
  const { session } = context;
  await show(turn, "validating");
  await tryUntried(turn);
  const { due, version } = await session.write(async (board) => beginAcceptance(board, await board.stillClaimed(todo)));
  const commit = await tipOf(turn);
  const work = await unmergedDiff(turn, commit);
  const results = new Map<string, Validation>();
  const verdicts: [Criterion, boolean][] = [];
  for (const criterion of due) {
    const { check, proposed } = criterion;
    if (check === undefined || (proposed && !hasSandbox(context.team))) continue;
    const result = results.get(check) ?? (await run(turn, commit ? { commit } : "as_is", check));
    results.set(check, result);
    const scripts = work ? await changedScripts(work, restoreHome(check, session.privatePaths.home)) : [];
    const verdict = {
      met: result.passed,
      evidence: evidenceOf(result, context.team.setup),
      by: SYSTEM,
      commit,
      changed_scripts: scripts.length > 0 ? scripts : undefined,
      ...version,
    };
    await session.write(async (board) => {
      await board.stillClaimed(todo);
      await recordVerdict(board, criterion, verdict);
    });
    sayVerdict(context, criterion, result.passed);
    verdicts.push([criterion, result.passed]);
  }
  return { report: reportOf(verdicts) };
}

/** Between turns, so that a command that proves nothing is pointed out while the person may still be there. */
export async function tryBaseline(context: LaneContext, signal: AbortSignal): Promise<void> {
  const { session } = context;
  if (!(await session.write(takeBaseline))) return;
  try {
    await context.show?.({ state: "validating", reason: "Trying the criteria's commands before any work" });
    await betweenTurns(context, signal, tryUntried);
  } finally {
    await session.write(async (board) => releaseBaseline(board));
  }
}

async function tryUntried(turn: CheckContext): Promise<void> {
  const { session, log } = turn.context;
  const untried = await session.read((board) => untriedCommands(board, hasSandbox(turn.context.team)));
  const target = untried.length > 0 ? await beforeAnyWork(turn) : undefined;
  for (const command of new Set(untried.flatMap(({ check }) => check ?? []))) {
    const names = untried.flatMap(({ id, check }) => (check === command ? criterionLabel(id) : [])).join(", ");
    const options = { purpose: `Trying the command of ${names} before any work`, expectsFailure: true };
    const result = target && (await run(turn, target, command, options));
    const found = result && (result.passed ? "passed" : "failed");
    await session.write((board) => recordBaseline(board, command, found ?? "unknown"));
    if (result?.passed)
      log.say("notice", `The command of ${names} passes already, so it cannot show that the work is done`);
  }
}

/** The user's branch without the goal's unmerged work. A shared folder keeps no earlier state. */
async function beforeAnyWork({ context: { session, workspace }, policy }: CheckContext): Promise<Target | undefined> {
  const repository = workspace.worktree?.repository;
  if (!repository) return session.read(async ({ goal }) => (finishedCounts(goal).done === 0 ? "as_is" : undefined));
  const branch = integrationOf(session, repository);
  const [base, tip] = [await branch.baseCommit(policy.base), await branch.tip()];
  const fork = await tryGit(repository.top, ["merge-base", base, tip ?? base]);
  return { commit: fork.ok ? fork.stdout : base };
}

async function unmergedDiff(turn: CheckContext, tip: string | undefined): Promise<Diff | undefined> {
  const repository = turn.context.workspace.worktree?.repository;
  const before = tip && (await beforeAnyWork(turn));
  return repository && tip && typeof before === "object" ? readDiff(repository, before.commit, tip) : undefined;
}

async function run(
  turn: CheckContext,
  target: Target,
  command: string,
  options?: ValidateOptions,
): Promise<Validation> {
  return (await validate({ ...turn, context: withPort(turn.context) }, target, [{ command }], options)) as Validation;
}

function evidenceOf({ commands, exit_code, output_tail, flaky }: Validation, setup?: string): string {
  const what = commands.at(-1) === setup ? `Setup (${setup})` : "The command";
  const ending = exit_code === null ? "was stopped" : `exited with ${exit_code}`;
  return `${what} ${ending}${flaky ? ", after failing once" : ""}${output_tail ? `:\n${output_tail}` : "."}`;
}
