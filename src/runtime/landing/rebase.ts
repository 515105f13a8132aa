import { laterOf } from "../../system/git.js";
import type { Worktree } from "../../workspace/worktree.js";
import type { RunningTurn } from "../types.js";
/** Puts the work on another commit, in the worktree. Returns the new commit, or the paths that conflict. */
export async function rebase(
  turn: RunningTurn,
  worktree: Worktree,
  commit: string,
  onto: string,
): Promise<string | string[]> {
  const { repository } = worktree;
  const isSync = turn.todo.kind === "sync";
  const { parents, message } = isSync
    ? { parents: [onto, commit], message: `${turn.todo.text}\n` }
    : await repository.describe(commit);
  const ownIfOnTop = parents[0] === onto ? commit : undefined;
  const unchanged = isSync ? await laterOf(repository.top, onto, commit) : ownIfOnTop;
  const isInPlace = unchanged === turn.context.workspace.saved?.commit && (await worktree.head()) === unchanged;
  if (!isInPlace) await worktree.resetTo(unchanged ?? onto);
  if (unchanged) return unchanged;

  const conflicts = await (isSync ? worktree.merge(commit) : worktree.apply(commit));
  if (conflicts.length > 0) return conflicts;
  const head = await repository.commit(await worktree.snapshot(onto), [onto, ...parents.slice(1)], message);
  await worktree.adopt(head);
  await worktree.updateSubmodules();
  return head;
}
