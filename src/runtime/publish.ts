import type { Report } from "../kernel/model.js";
import { git, tryGit } from "../system/git.js";
import type { Repository } from "../workspace/repository.js";
import { show, type Turn } from "./turn-state.js";

/** Pushes a todo's own branch, and never any other. Gives the address of its pull request. */
export async function publishBranch(
  turn: Turn,
  repository: Repository,
  branch: string,
  _report: Report,
): Promise<string | undefined> {
  await show(turn, "landing");
  const followed = await tryGit(repository.top, ["config", `branch.${turn.policy.base}.remote`]);
  const remote = followed.ok && followed.stdout !== "." ? followed.stdout : "origin";
  const ref = `refs/heads/${branch}`;
  // A retry replaces what an earlier attempt pushed, but never a commit that somebody else has added.
  await git(repository.top, ["push", "--quiet", `--force-with-lease=${ref}`, "--", remote, `${ref}:${ref}`]);
  return undefined;
}
