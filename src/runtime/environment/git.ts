import { delimiter, dirname, join } from "node:path";
import { type Env, writePrivateFile } from "../../system/files.js";
import { configText, includesOfGlobal } from "../../workspace/isolation/git-settings.js";
import type { Worktree } from "../../workspace/worktree.js";

/** Keeps a command's git from the user's global config, and in a tree from their repository. `folder` is the lane's. */
export function gitVariables(env: Env, tree: Worktree | undefined, folder: string): Env {
  let file = tree?.exists ? tree.ownRepository.globalConfig(env) : undefined;
  if (!file) {
    file = join(folder, "global-config");
    writePrivateFile(file, configText(includesOfGlobal(env)));
  }
  // Once a tree's `.git` is deleted, git would go on to a repository that `worktree_root` is in.
  const ceilings = tree && [dirname(tree.path), env.GIT_CEILING_DIRECTORIES].filter(Boolean).join(delimiter);
  return { GIT_CONFIG_GLOBAL: file, ...(ceilings && { GIT_CEILING_DIRECTORIES: ceilings }) };
}

/** A sandbox hides the user's signing key, so every commit would fail. Codex drops a variable like GIT_CONFIG_KEY_0. */
export function withoutSigning({ GIT_CONFIG_PARAMETERS: given }: Env): Env {
  return { GIT_CONFIG_PARAMETERS: [given, "'commit.gpgsign=false' 'tag.gpgsign=false'"].filter(Boolean).join(" ") };
}
