// What an agent has made that its commit does not hold: ignored files, installed packages and empty folders.

import { cpSync, existsSync, lstatSync } from "node:fs";
import { lstat, readdir } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { isWithin } from "../system/files.js";
import { untrackedEntries } from "./check-tree.js";
import { isFolderIn } from "./isolation/tree-files.js";
import { isInPackages, isWellKnownCache } from "./well-known.js";
import type { Worktree } from "./worktree.js";

/** How many entries are looked at, nearest first, so that a large installation does not slow a turn. */
const MOST_VISITED = 3000;
const MOST_KEPT = 200;
const LARGEST_BACKUP = 5_000_000;

/** Paths from the repository's root. A folder ends in a slash. Call it once the work has been committed. */
export async function leftOutSince(worktree: Worktree, since: number): Promise<string[]> {
  const { left_out: earlier = [] } = worktree.notes;
  const queue = await untrackedEntries(worktree);
  const leftOut = earlier.filter(
    (path) => existsSync(join(worktree.path, path)) && queue.some((entry) => isWithin(path, entry)),
  );
  for (const path of since === Infinity ? [] : queue) {
    // A database in a container may leave folders that this user cannot read.
    const stats = await lstat(join(worktree.path, path)).catch(() => undefined);
    if (!stats || isWellKnownCache(worktree.path, path)) continue;
    const isNew = stats.mtimeMs > since;
    const names = stats.isDirectory() ? await readdir(join(worktree.path, path)).catch(() => []) : undefined;
    const isPackage = /(^|\/)(node_modules|site-packages|vendor)$/.test(dirname(path));
    if (names?.length && !isPackage)
      queue.push(...names.slice(0, Math.max(0, MOST_VISITED - queue.length)).map((name) => `${path}/${name}`));
    else if (isNew && (!isPackage || !basename(path).startsWith("."))) leftOut.push(names ? `${path}/` : path);
  }
  return [...new Set(leftOut)].slice(0, MOST_KEPT);
}

/** Notes files that may be an agent's work, so that `clean` keeps their worktree. */
export function protectLeftOut(worktree: Worktree, paths: string[]): void {
  const { left_out = [], private: own } = worktree.notes;
  const files = paths.filter(
    (path) => !path.endsWith("/") && !isInPackages(path) && !own.includes(path) && !left_out.includes(path),
  );
  if (files.length > 0) worktree.note({ left_out: [...left_out, ...files].slice(-MOST_KEPT) });
}

/** Copies files to the git folder, since a reset deletes one that only the agent's own edit to .gitignore ignores. */
export function backUpLeftOut({ path: root, repository }: Worktree, todoId: string, paths: string[]): void {
  for (const path of paths.filter((each) => !isInPackages(each))) {
    const stats = lstatSync(join(root, path), { throwIfNoEntry: false });
    if (stats?.isFile() && stats.size <= LARGEST_BACKUP && isFolderIn(root, dirname(path)))
      cpSync(join(root, path), join(repository.common, "loopx-left-out", todoId, path));
  }
}

/** Those of the noted files that are still there, and still in no commit. */
export async function protectedFiles(worktree: Worktree): Promise<string[]> {
  return worktree.notes.left_out ? await leftOutSince(worktree, Infinity) : [];
}
