// A submodule is another repository, so nothing that is made inside one can land. It is kept there instead.
import { relative } from "node:path";
import { refsIn } from "./isolation/own-commits.js";
import { OwnRepository } from "./isolation/own-repository.js";
import { inSubmodules, KEPT_COMMITS, PUBLISHED, submodulesOf } from "./isolation/submodule-repositories.js";
import type { View } from "./isolation/view.js";
import type { Worktree } from "./worktree.js";

/** Stashes edits, and keeps commits that only this worktree has. Names the submodules that had either. */
export function keepSubmoduleWork({ view, repository }: Worktree, changed: string[]): Promise<string[]> {
  return inSubmodules(view, async (submodules) => {
    const kept = new Set<string>();
    for (const each of submodules) {
      const path = relative(view.path, each.path);
      if (await isEdited(each)) {
        await each.git(["stash", "push", "-qu", "-m", "loopx"], undefined, await repository.committer());
        kept.add(path);
      }
      const own = changed.includes(path) && (await each.git(["rev-list", "-1", "HEAD", "--not", ...PUBLISHED]));
      if (!own) continue;
      await each.git(["update-ref", `${KEPT_COMMITS}/${own}`, own]);
      kept.add(path);
    }
    return [...kept];
  });
}

export async function hasSubmoduleWork({ view }: Worktree): Promise<boolean> {
  for (const each of await submodulesOf(view)) {
    const own = new OwnRepository(each);
    if (own.newTips({ head: true }).length > 0 || (await isEdited(each))) return true;
    // A person who has dealt with the work has cleared it in the repository that they see.
    const refs = [...refsIn(own.isIntact ? own.folder : each.gitDir).keys()];
    if (refs.some((name) => name.startsWith("refs/stash") || name.startsWith(KEPT_COMMITS))) return true;
  }
  return false;
}

async function isEdited(submodule: View): Promise<boolean> {
  return (await submodule.git(["status", "--porcelain"])) !== "";
}
