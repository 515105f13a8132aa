import { join } from "node:path";
import { EMPTY_TEAM, TEAM_FILE } from "../../config/team.js";
import { isAgent } from "../../kernel/authority.js";
import { refusal } from "../../kernel/errors.js";
import type { Policy, Validation } from "../../kernel/state/model.js";
import { checksFor } from "../../kernel/turn/checks.js";
import type { ClaimedTodo } from "../../kernel/turn/claims.js";
import type { Executor } from "../../system/executor.js";
import { readIfPresent } from "../../system/files.js";
import { localExecutor } from "../../system/local-executor.js";
import { withOwnTmux } from "../../system/own-tmux.js";
import { ClaimKeeper } from "../claims/keeper.js";
import type { Session } from "../session.js";
import { sandboxRequest } from "../team/sandbox.js";
import { runChecks } from "./run-checks.js";
/** Checks the caller's checkout as it is. Undefined if there is no validator and no scope violation. */
export async function verifyCheckout(
  session: Session,
  todo: ClaimedTodo,
  policy: Policy,
  { guard, signal }: { guard: boolean; signal?: AbortSignal },
): Promise<Validation | undefined> {
  const { checkout: cwd } = session.project;
  const guards = guard ? await import("./scope-guard.js") : undefined;
  const violation = await guards?.checkGuard(session, todo, policy, cwd, { ends: false });
  const checks = checksFor(policy, todo);
  if (violation || checks.length === 0) return violation;

  const keeper = new ClaimKeeper(session, todo);
  const stop = signal ? AbortSignal.any([signal, keeper.lost]) : keeper.lost;
  try {
    const validation = await runChecks(checks, {
      executor: await executorFor(session, todo),
      cwd,
      env: {
        ...withOwnTmux(process.env, cwd),
        LOOPX_GOAL_ID: session.goalId,
        LOOPX_AGENT_ID: session.actor.id,
        LOOPX_TODO_ID: todo.id,
      },
      timeoutSeconds: policy.validate_timeout_seconds,
      paths: session.privatePaths,
      signal: stop,
    });
    if (!stop.aborted) return validation;
    await session.read((board) => board.stillClaimed(todo));
    throw refusal("interrupted", "Validation was interrupted.", "The claim is still yours: write back again.");
  } finally {
    await keeper.stop();
    // The claim may stay for another try, and what the validator left behind is not the agent's change.
    await guards?.startGuard(session, todo, cwd);
  }
}

/** A sandboxed lane's work is checked in its sandbox, as is a result that `codex-cli run` left in a team with one. */
async function executorFor(session: Session, todo: ClaimedTodo): Promise<Executor> {
  if (!isAgent(session.actor)) return localExecutor;
  const { lanes } = await session.team().catch((error: unknown) => {
    // A mistake in the file stops a write-back only if it may ask for the sandbox, in UTF-8 or UTF-16.
    if (readIfPresent(join(session.project.root, TEAM_FILE))?.replaceAll("\0", "").includes("sandbox")) throw error;
    return EMPTY_TEAM;
  });
  const own = lanes.find(({ id }) => id === session.actor.id);
  const lane = (own || !todo.claim.report ? [own] : lanes).find((each) => each?.sandbox);
  if (!lane) return localExecutor;
  const { confinedExecutor } = await import("../../sandbox/executor.js");
  const env = {
    ...process.env,
    LOOPX_PROJECT: session.project.root,
    LOOPX_GOAL_ID: session.goalId,
    LOOPX_LANE_ID: session.actor.id,
  };
  return confinedExecutor(sandboxRequest(session, lane, { env, folder: session.project.checkout }), localExecutor);
}
