import { existsSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { readIfPresent } from "./files.js";

// These read git's files directly: they are on the path of every command, and a sandbox may forbid child processes.

export function* foldersUpFrom(start: string): Generator<string> {
  for (let folder = start; ; folder = dirname(folder)) {
    yield folder;
    if (folder === dirname(folder)) return;
  }
}

/** The top of the git work tree that holds a folder. */
export function checkoutRoot(folder: string): string | undefined {
  for (const candidate of foldersUpFrom(folder)) if (existsSync(join(candidate, ".git"))) return candidate;
  return undefined;
}

/** A work tree's own git folder, and the one that all work trees of its repository share. */
export function gitFolders(top: string): { own: string; common: string } {
  const pointer = /^gitdir: (.*?)[\r\n]*$/s.exec(readIfPresent(join(top, ".git")) ?? "")?.[1];
  const own = resolve(top, pointer ?? ".git");
  return { own, common: resolve(own, readIfPresent(join(own, "commondir"))?.trim() ?? ".") };
}

/** Nothing if HEAD is detached, or git keeps its refs in another form. */
export function checkedOutBranch(top: string): string | undefined {
  return /^ref: refs\/heads\/(.+)$/m.exec(readIfPresent(join(gitFolders(top).own, "HEAD")) ?? "")?.[1];
}

/** For a folder in a linked worktree, the same folder in the main checkout. */
export function inMainCheckout(folder: string): string | undefined {
  const top = checkoutRoot(folder);
  if (!top) return undefined;
  const { own, common } = gitFolders(top);
  return own !== common && basename(common) === ".git" ? join(dirname(common), relative(top, folder)) : undefined;
}
