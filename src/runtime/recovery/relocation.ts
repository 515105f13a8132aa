// A project that is moved or copied while its team runs takes along rows about runners that were started elsewhere.
import { existsSync } from "node:fs";
import { relative, resolve } from "node:path";
import { forgetRun } from "../../control/checks/pool.js";
import type { ProjectPaths } from "../../control/project/project.js";
import type { Session } from "../../control/session.js";
import { laneRows, putLane } from "../../control/team/lanes.js";
import { restoreHome } from "../../kernel/privacy.js";
import { realPath } from "../../workspace/real-path.js";
import { Repository } from "../../workspace/repository.js";
import { Worktree } from "../../workspace/worktree.js";
import { keyOf, localOwners, newOwner, OWNERS, type Owner, type StartedIn } from "./lane-owner.js";

export interface Relocation {
  from: ProjectPaths;
  /** A copy has a board of its own, unless the store is outside the project: then it is `shared`. */
  kind: "moved" | "copied" | "shared";
}

const NO_PROCESS = { pid: 0, started: "never" };

/** Undefined for a runner or a session that was started here. */
export function relocationOf(
  { project, store, privatePaths }: Session,
  { started_in }: StartedIn,
): Relocation | undefined {
  const [root, runtimeRoot, registry] = started_in?.map((path) => restoreHome(path, privatePaths.home)) ?? [];
  if (!root || !runtimeRoot || !registry || root === project.root) return undefined;
  const from = { root, runtimeRoot, registry, checkout: root };
  if (realPath(root) === project.root || !existsSync(registry)) return { from, kind: "moved" };
  // With `--registry`, the root is wherever the caller is.
  if (realPath(registry) === realPath(project.registry)) return undefined;
  const isShared = store.shared || realPath(runtimeRoot) === realPath(project.runtimeRoot);
  return { from, kind: isShared ? "shared" : "copied" };
}

/** Makes the original's runners count as dead on a copy's board, with nothing left that leads to their processes. */
export async function disownOriginal(session: Session): Promise<void> {
  const isOriginal = (owner: Owner): boolean => relocationOf(session, owner)?.kind === "copied";
  if (!(await session.read(localOwners)).some(isOriginal)) return;
  await session.write(async (board) => {
    for (const owner of (await localOwners(board)).filter(isOriginal)) {
      const workspace = worktreeOfOwner(session, owner)?.path;
      OWNERS.set(board, keyOf(board, owner.agent), {
        ...newOwner(session, owner.agent),
        process: NO_PROCESS,
        workspace,
      });
      await forgetRun(board, owner.agent);
      const row = (await laneRows(board)).get(owner.agent);
      if (row) putLane(board, { ...row, state: "stopped", runner: undefined, todo_id: undefined, pane_id: undefined });
    }
  });
}

/** A runner's worktree, which may have stayed where it was or come along. Never one that is the original's. */
export function worktreeOfOwner(session: Session, owner: Owner): Worktree | undefined {
  const { root } = session.project;
  const repository = Repository.around(root);
  if (!repository || !owner.workspace) return undefined;
  const path = restoreHome(owner.workspace, session.privatePaths.home);
  const former = relocationOf(session, owner)?.from.root ?? root;
  const formerTop = resolve(former, relative(root, repository.top));
  const renamed = path.startsWith(formerTop) ? [repository.top + path.slice(formerTop.length)] : [];
  const places = [path, resolve(root, relative(former, path)), ...renamed];
  return places.map((each) => new Worktree(repository, each)).find(({ exists }) => exists);
}
