// A submodule is another repository, so nothing that is made inside one can land. It is kept there instead.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { git } from "../system/git.js";
import { UNATTENDED } from "./repository.js";
import type { Worktree } from "./worktree.js";

const KEPT = "refs/loopx/saved";

/** Stashes edits, and keeps commits that only this worktree has. Names the submodules that had either. */
export async function keepSubmoduleWork(worktree: Worktree, changed: string[]): Promise<string[]> {
  if (!worktree.hasSubmodules) return [];
  const stash = 'test -z "$(git status --porcelain)" || { git stash push -qu -m loopx && echo "$displaypath"; }';
  const kept = new Set((await inEach(worktree, stash)).split("\n").filter(Boolean));
  for (const path of changed.filter((each) => existsSync(join(worktree.path, each, ".git")))) {
    const folder = join(worktree.path, path);
    const own = await git(folder, ["rev-list", "-1", "HEAD", "--not", "--remotes", "--tags"]);
    if (!own) continue;
    await git(folder, [...UNATTENDED, "update-ref", `${KEPT}/${own}`, own]);
    kept.add(path);
  }
  return [...kept];
}

export async function hasSubmoduleWork(worktree: Worktree): Promise<boolean> {
  return worktree.hasSubmodules && (await inEach(worktree, `git for-each-ref refs/stash ${KEPT}`)) !== "";
}

async function inEach(worktree: Worktree, script: string): Promise<string> {
  const args = ["submodule", "foreach", "--quiet", "--recursive", script];
  return worktree.git(args, undefined, await worktree.repository.committer());
}
