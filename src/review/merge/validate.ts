import type { Session } from "../../control/session.js";
import { refusal } from "../../kernel/errors.js";
import type { Todo } from "../../kernel/state/model.js";
import { betweenTurns } from "../../runtime/checks/run.js";
import { validate } from "../../runtime/checks/validate.js";
import { type Watching, withOwnRunner } from "../../runtime/lane/own-runner.js";

/**
 * Runs the goal's validator and these todos' own on a commit, in a check tree, and refuses if one fails.
 * Returns whether there was any to run.
 */
export async function validateWhole(
  session: Session,
  watching: Watching,
  commit: string,
  todos: Todo[],
): Promise<boolean> {
  const { validate: goals } = await session.read(async ({ goal }) => goal.policy);
  const checks = [...new Set([goals, ...todos.map((todo) => todo.validate)])].flatMap((command) =>
    command ? { command } : [],
  );
  if (checks.length === 0) return false;
  const validation = await withOwnRunner(session, watching, (context, signal) =>
    betweenTurns(context, signal, (turn) => validate(turn, { commit }, checks)),
  ).catch((error: unknown) => {
    throw watching.signal?.aborted
      ? refusal("merge_stopped", "The merge was interrupted.", "Nothing was changed.")
      : error;
  });
  if (validation?.passed !== false) return true;
  const { commands, output_tail } = validation;
  const message = `This work fails ${commands.at(-1)} on your branch.${output_tail && !watching.screen ? `\n${output_tail}` : ""}`;
  const hint = "Nothing was changed. It may need other todos: see loopx review";
  throw refusal("validation_failed", message, hint, { validation });
}
