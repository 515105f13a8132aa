import { messageOf } from "../../kernel/errors.js";
import type { Env } from "../../system/files.js";
import { withOwnTmux } from "../../system/own-tmux.js";
import { realPath } from "../../workspace/real-path.js";
import type { Worktree } from "../../workspace/worktree.js";
import { ownCargoFolders } from "../environment/cargo.js";
import { gitVariables, withoutSigning } from "../environment/git.js";
import { placesOf } from "../environment/places.js";
import { redirectPython } from "../environment/python.js";
import { redirectVariables } from "../environment/variables.js";
import { laneFolder } from "../lane/files.js";
import type { LaneContext } from "../types.js";

type Purpose = "check" | "agent";

/** The environment for a command in `tree`, or else in the shared folder. Its tmux and global git config are its own. */
export function isolatedEnv(context: LaneContext, tree: Worktree | undefined, purpose: Purpose): Env {
  const { session, lane, env } = context;
  const folder = laneFolder(session.project, session.goalId, lane.id);
  const own = { ...(tree ? redirected(context, tree, purpose) : env), ...gitVariables(env, tree, folder) };
  return withOwnTmux({ ...own, ...(lane.sandbox && withoutSigning(env)) }, tree?.path ?? folder);
}

/** With nothing left that leads to the user's checkout or another tree. */
function redirected({ env, session, log }: LaneContext, tree: Worktree, purpose: Purpose): Env {
  let isolated = env;
  try {
    const places = placesOf(tree, env);
    const runtimeRoot = realPath(session.project.runtimeRoot);
    isolated = redirectVariables(env, { places, runtimeRoot, keepsPrograms: purpose === "agent" });
    if (purpose === "check") Object.assign(isolated, ownCargoFolders(env, tree));
    Object.assign(isolated, redirectPython(isolated, tree, places));
  } catch (error) {
    log.say("notice", `Its environment may still lead to your checkout: ${messageOf(error)}`);
  }
  return isolated;
}
