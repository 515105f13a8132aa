// A turn that changed no file does not run the goal's validator again where its result is known.

import { knownToPass } from "../../control/landing/red-tip.js";
import { restoreHome } from "../../kernel/privacy.js";
import type { Validation } from "../../kernel/state/model.js";
import { type Check, mayReusePass } from "../../kernel/turn/checks.js";
import { isAncestor } from "../../system/git.js";
import type { Checkout, RunningTurn } from "../types.js";
import { validate } from "./validate.js";

/** The pass of `checks` on the turn's start, of which only the todo's own are run. Undefined if all must run. */
export async function passUnchanged(
  turn: RunningTurn,
  checkout: Checkout,
  checks: Check[],
): Promise<Validation | undefined> {
  const { session, log } = turn.context;
  const [first, ...own] = checks;
  if (!first || first.command !== turn.policy.validate || !mayReusePass(turn.todo)) return undefined;
  const commit = await passedCommit(turn, checkout, first.command);
  if (!commit) return undefined;
  // A failure here decides nothing, since the todo's check may need what the goal's validator builds.
  const rest = await validate(turn, "as_is", own, { expectsFailure: true });
  if (rest?.passed === false) return undefined;
  const command = restoreHome(first.command, session.privatePaths.home);
  const note = `No file changed, and ${command} has passed on ${commit.slice(0, 7)}, so it was not run again.`;
  log.say("step", note);
  return {
    passed: true,
    exit_code: 0,
    ...rest,
    output_tail: [rest?.output_tail, note].filter(Boolean).join("\n"),
    commands: [command, ...(rest?.commands ?? [])],
  };
}

/** The turn's start or, for work that would land on it, a later tip of the integration branch. */
async function passedCommit(
  { context, todo }: RunningTurn,
  { worktree, branch, start }: Checkout,
  command: string,
): Promise<string | undefined> {
  const green = await context.session.read((board) => knownToPass(board, todo, start, command));
  if (!green || green === start) return green;
  const isLater =
    todo.land === "branch" && (await branch.find(green)) && (await isAncestor(worktree.repository.top, start, green));
  return isLater ? green : undefined;
}
