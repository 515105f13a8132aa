import { existsSync, lstatSync, readdirSync, readFileSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { fileStamp, readIfPlain, readIfPresent } from "./files.js";

// These read git's files directly: they are on the path of every command, and a sandbox may forbid child processes.

export function* foldersUpFrom(start: string): Generator<string> {
  for (let folder = start; ; folder = dirname(folder)) {
    yield folder;
    if (folder === dirname(folder)) return;
  }
}

/** The top of the git work tree that contains a folder. */
export function checkoutRoot(folder: string): string | undefined {
  return [...foldersUpFrom(folder)].find(isCheckout);
}

/**
 * As in git, a `.git` folder needs a valid HEAD, `objects` and `refs`. A `.git` file counts if it names a git folder,
 * even one that has moved: that is a worktree to repair, and not part of a repository further up.
 */
function isCheckout(top: string): boolean {
  if (!existsSync(join(top, ".git"))) return false;
  const { own, common } = gitFolders(top);
  if (own !== resolve(top, ".git")) return true;
  if (!["objects", "refs"].every((name) => existsSync(join(common, name, "/")))) return false;
  const head = join(own, "HEAD");
  if (lstatSync(head, { throwIfNoEntry: false })?.isSymbolicLink()) return true;
  return /^(ref:\s*refs\/|[\da-f]{40})/i.test(readIfPresent(head) ?? "");
}

/** A work tree's own git folder, and the one that all work trees of its repository share. */
export function gitFolders(top: string): { own: string; common: string } {
  const own = pointerIn(top, ".git") ?? resolve(top, ".git");
  return { own, common: commonFolder(own) };
}

/** In the `.git` of a lane or a check tree, this file says what the `.git` file of a linked worktree does. */
export const TREE_MARKER = "loopx-tree";

/** Whether a checkout is a lane or a check tree, whose refs are copies and whose config an agent can write. */
export function hasOwnRepository(top: string): boolean {
  return existsSync(join(top, ".git", TREE_MARKER));
}

/** The folder in another repository that a linked worktree, a lane or a check tree says it belongs to. */
export function linkedGitFolder(top: string): string | undefined {
  return pointerIn(top, join(".git", TREE_MARKER)) ?? pointerIn(top, ".git");
}

function pointerIn(top: string, file: string): string | undefined {
  const pointer = /^gitdir: (.*?)[\r\n]*$/s.exec(readIfPlain(join(top, file)) ?? "")?.[1];
  return pointer ? resolve(top, pointer) : undefined;
}

function commonFolder(own: string): string {
  return resolve(own, readIfPlain(join(own, "commondir"))?.trim() ?? ".");
}

/** Undefined if HEAD is detached, or git keeps its refs in another form. */
export function checkedOutBranch(top: string): string | undefined {
  return /^ref: refs\/heads\/(.+)$/m.exec(readIfPresent(join(gitFolders(top).own, "HEAD")) ?? "")?.[1];
}

/** For a folder in a linked worktree or a lane, the same folder in the main checkout. */
export function inMainCheckout(folder: string): string | undefined {
  const top = checkoutRoot(folder);
  const own = top && linkedGitFolder(top);
  if (!top || !own) return undefined;
  const common = commonFolder(own);
  return own !== common && basename(common) === ".git" ? join(dirname(common), relative(top, folder)) : undefined;
}

/** An index is large, and the user's seldom changes. */
const searched = new Map<string, { stamp?: string; isFound: boolean }>();

/** Whether a tracked path ends so. git's index holds each as plain text, so this starts no git. */
export function tracksFile(gitFolder: string, ending: string): boolean {
  const indexes = (existsSync(gitFolder) ? readdirSync(gitFolder) : []).filter((name) =>
    /^(index$|sharedindex\.)/.test(name),
  );
  return indexes.some((name) => {
    const file = join(gitFolder, name);
    const [key, stamp] = [`${file}\0${ending}`, fileStamp(file)];
    const known = searched.get(key);
    const isFound = known && known.stamp === stamp ? known.isFound : readFileSync(file).includes(`${ending}\0`);
    searched.set(key, { stamp, isFound });
    return isFound;
  });
}
