// A checkout that only `setup`, `copy` and checks ever touch, and that is put back before each check.

import { chmodSync, lstatSync, readdirSync, rmdirSync, rmSync, statSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import picomatch from "picomatch";
import * as z from "zod/mini";
import { readIfPresent, writePrivateFile } from "../system/files.js";
import { splitPaths } from "../system/git.js";
import { shortHash } from "../system/ids.js";
import { parseJson } from "../system/json.js";
import { submodulesOf } from "./isolation/submodule-repositories.js";
import { makeFolderIn } from "./isolation/tree-files.js";
import { isBuildOutput, isInPackages, isWellKnownCache } from "./well-known.js";
import { Worktree } from "./worktree.js";

/** No lane's id starts with an underscore. A dot would hide the tests from some runners. */
const PREFIX = "_check-";
const SEAL = "loopx-seal.json";

/** What `setup` and `copy` left. Anything newer than `newest` is a check's, and the rest must still give `digest`. */
const sealSchema = z.object({
  inputs: z.string(),
  newest: z.number(),
  digest: z.string(),
  empty_folders: z.array(z.string()),
  /** Present if setup built something from this commit's code, which no other commit may use. */
  built_from: z.optional(z.string()),
});
type Seal = z.infer<typeof sealSchema>;

export function checkTreeNumber(path: string): number | undefined {
  return basename(path).startsWith(PREFIX) ? Number(basename(path).slice(PREFIX.length)) : undefined;
}

export class CheckTree {
  readonly worktree: Worktree;
  private readonly isNamedCache: (path: string) => boolean;

  /** It lies beside the lanes' worktrees. `cache` has globs from the project's folder. */
  constructor(lane: Worktree, number: number, cache: string[]) {
    this.worktree = new Worktree(lane.repository, join(dirname(lane.path), `${PREFIX}${number}`));
    const matches = picomatch(
      cache.flatMap((glob) => [glob, `${glob}/**`]),
      { dot: true },
    );
    this.isNamedCache = (path) => cache.length > 0 && matches(relative(lane.repository.subfolder, path));
  }

  get seal(): Seal | undefined {
    return this.worktree.exists
      ? sealSchema.safeParse(parseJson(readIfPresent(this.worktree.own(SEAL)))).data
      : undefined;
  }

  /** Makes the tracked files exactly those of a commit, executable bits included. */
  async checkOut(commit: string): Promise<void> {
    const { worktree } = this;
    await worktree.ensure(async () => commit);
    worktree.unlock();
    await worktree.git(["-c", "core.fileMode=true", "checkout", "--quiet", "--force", "--detach", commit]);
    await worktree.updateSubmodules("--force");
    await worktree.isolate();
  }

  /** Removes what checks have added. Returns whether what `setup` and `copy` made is still as they left it. */
  async restore({ newest, digest, empty_folders }: Seal): Promise<boolean> {
    const found = await this.sweep(newest).catch(() => undefined);
    for (const folder of empty_folders) makeFolderIn(this.worktree.path, folder);
    return found?.digest === digest;
  }

  /** Removes all that is untracked but the caches. */
  async wipe(): Promise<void> {
    rmSync(this.worktree.own(SEAL), { force: true });
    // Node cannot name a file whose name is not UTF-8, and git can. The caches go too then.
    await this.sweep(-Infinity).catch(() => this.worktree.git(["clean", "-ffdxq"]));
  }

  /** Records the untracked files as the work of `setup` and `copy`. With `commit`, setup has run on its code. */
  async keep(inputs: string, commit?: string): Promise<void> {
    const { hasBuilt, ...found } = await this.sweep(Infinity);
    const seal: Seal = { ...found, inputs, built_from: hasBuilt ? commit : undefined };
    writePrivateFile(this.worktree.own(SEAL), JSON.stringify(seal));
  }

  /** The files that the last check made, and that git does not ignore. */
  async artifacts(): Promise<string[]> {
    const { newest = 0 } = this.seal ?? {};
    const isNew = (path: string): boolean => lstatSync(join(this.worktree.path, path)).mtimeMs > newest;
    return (await this.worktree.untrackedPaths({ folders: false })).filter(isNew);
  }

  /** Walks all that is untracked and no cache, removes what is newer than `limit`, and describes the rest. */
  private async sweep(limit: number): Promise<Omit<Seal, "inputs"> & { hasBuilt: boolean }> {
    const root = this.worktree.path;
    const lines: string[] = [];
    const found = { newest: 0, empty_folders: [] as string[], hasBuilt: false };
    const visit = (path: string): void => {
      const full = join(root, path);
      if (this.isNamedCache(path) || isWellKnownCache(root, path)) {
        dropStaleBytecode(root, path);
        return;
      }
      const stats = lstatSync(full);
      if (stats.isDirectory()) {
        // A check may leave a folder that its owner cannot write, as Go's module cache is.
        if ((stats.mode & 0o700) !== 0o700) chmodSync(full, stats.mode | 0o700);
        for (const name of readdirSync(full)) visit(`${path}/${name}`);
        if (readdirSync(full).length > 0) return;
        if (limit === Infinity) found.empty_folders.push(path);
        else rmdirSync(full);
      } else if (stats.mtimeMs > limit) rmSync(full);
      else {
        lines.push(`${path} ${stats.size} ${stats.mtimeMs} ${stats.mode}`);
        found.newest = Math.max(found.newest, stats.mtimeMs);
        found.hasBuilt ||= isBuildOutput(path);
      }
    };
    for (const path of await untrackedEntries(this.worktree)) visit(path);
    return { ...found, digest: shortHash(lines.sort().join("\n")) };
  }
}

/** All that git does not track, ignored or not, in submodules too. A wholly untracked folder is one entry. */
export async function untrackedEntries(worktree: Worktree): Promise<string[]> {
  const entries: string[] = [];
  const { view } = worktree;
  for (const each of [view, ...(await submodulesOf(view))]) {
    const own = splitPaths(await each.git(["ls-files", "-z", "--others", "--directory"]));
    entries.push(...own.map((path) => join(relative(view.path, each.path), path).replace(/\/$/, "")));
  }
  return entries;
}

/** Python compares whole seconds and sizes, so it would miss a source that was swapped within a second. */
function dropStaleBytecode(root: string, path: string): void {
  const folder = join(root, path);
  if (basename(path) !== "__pycache__" || isInPackages(path) || !lstatSync(folder).isDirectory()) return;
  for (const name of readdirSync(folder).filter((each) => each.endsWith(".pyc"))) {
    const source = statSync(join(folder, "..", `${name.split(".")[0]}.py`), { throwIfNoEntry: false });
    if (!source || source.mtimeMs >= lstatSync(join(folder, name)).mtimeMs) rmSync(join(folder, name));
  }
  // An empty package folder that only this kept would still be importable.
  if (readdirSync(folder).length === 0 && !readdirSync(dirname(folder)).some((name) => name.endsWith(".py")))
    rmdirSync(folder);
}
