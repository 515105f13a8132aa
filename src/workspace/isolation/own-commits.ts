// Reads the refs and commits of a repository that is not trusted. git is never started in it: its files are only data.

import { renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Env } from "../../system/files.js";
import { isFolder, namesIn, textIn } from "./tree-files.js";
import type { View } from "./view.js";

const ID = /^[\da-f]{40,64}$/;

/**
 * Its refs, without those that are as in `given`, the text of a `packed-refs`.
 * Each stash, and each further worktree's HEAD, counts as a ref.
 */
export function refsIn(folder: string, given = ""): Map<string, string> {
  const packed = textIn(folder, "packed-refs");
  const heads = namesIn(join(folder, "worktrees")).map((name) => `worktrees/${name}/HEAD`);
  const entries = [
    ...(packed === given ? [] : packed.split("\n")),
    ...[...filesIn(folder, "refs"), ...heads].map((name) => `${textIn(folder, name).trim()} ${name}`),
    ...textIn(folder, "logs/refs/stash")
      .split("\n")
      .map((line, index) => `${line.split(" ")[1]} refs/stash/${index}`),
  ].map((line) => line.split(/\s/));
  const refs = new Map(entries.flatMap(([id = "", name = ""]) => (ID.test(id) ? [[name, id] as const] : [])));
  const known = new Set(refs.size > 0 ? given.split("\n") : []);
  return new Map([...refs].filter(([name, id]) => !known.has(`${id} ${name}`)));
}

export function headIn(folder: string): string | undefined {
  const head = textIn(folder, "HEAD").trim();
  return ID.test(head) ? head : refsIn(folder).get(head.replace(/^ref: /, ""));
}

/** The commits that `tips` name and that are on none of `known`, a list for rev-list, or `others`, with their trees. */
export async function commitsNotOn(
  view: View,
  folder: string,
  tips: string[],
  known: string[],
  others: string[] = [],
): Promise<{ commit: string; tree: string }[]> {
  const commits = await existing(view, folder, tips, "^{commit}");
  if (commits.length === 0) return [];
  const args = ["rev-list", "--no-commit-header", "--format=%H %T", "--ignore-missing", "--stdin", "--not", ...known];
  const list = async (some: string[]): Promise<string[]> => {
    const input = [...some, ...others.map((id) => `^${id}`)].join("\n");
    const { ok, stdout } = await view.tryGit(args, input, borrowing(folder));
    if (ok || some.length === 1) return stdout.split("\n");
    // One whose parent is missing, as after a shallow fetch, must not hide the rest.
    const half = some.length >> 1;
    return [...(await list(some.slice(0, half))), ...(await list(some.slice(half)))];
  };
  const listed = [...new Set(await list(commits))].map((line) => line.split(" "));
  return listed.flatMap(([commit = "", tree = ""]) => (commits.includes(commit) ? [{ commit, tree }] : []));
}

/** Copies all that `tips` need to the view's repository. Returns the tips that are whole there now. */
export async function importObjects(view: View, folder: string, tips: string[]): Promise<string[]> {
  const found = await existing(view, folder, tips, "");
  if (found.length === 0 || (await copyPack(view, folder, found))) return found;
  // One may be broken, as after a git that was killed.
  const whole: string[] = [];
  for (const tip of found.length > 1 ? found : []) if (await copyPack(view, folder, [tip])) whole.push(tip);
  return whole;
}

async function copyPack(view: View, folder: string, tips: string[]): Promise<boolean> {
  const list = (env?: Env): Promise<string> =>
    view.git(["rev-list", "--objects", "--missing=allow-promisor", "--stdin", "--not", "--all"], tips.join("\n"), env);
  try {
    const objects = await list(borrowing(folder));
    if (!objects) return true;
    const draft = join(view.gitDir, "loopx-import");
    const name = await view.git(["pack-objects", "--quiet", draft], `${objects}\n`, borrowing(folder));
    const pack = join(view.common, "objects", "pack", `pack-${name}.pack`);
    renameSync(`${draft}-${name}.pack`, pack);
    for (const suffix of ["idx", "rev"]) rmSync(`${draft}-${name}.${suffix}`, { force: true });
    // Indexing it anew hashes each object, so none gets in under a false name.
    await view.git(["index-pack", pack]);
    await list();
    return true;
  } catch {
    return false;
  }
}

async function existing(view: View, folder: string, tips: string[], peel: string): Promise<string[]> {
  if (tips.length === 0) return [];
  const input = tips.map((tip) => `${tip}${peel}\n`).join("");
  const { stdout } = await view.tryGit(["cat-file", "--batch-check=%(objectname)"], input, borrowing(folder));
  return [...new Set(stdout.split("\n").filter((line) => ID.test(line)))];
}

function borrowing(folder: string): Env {
  return { GIT_ALTERNATE_OBJECT_DIRECTORIES: `"${join(folder, "objects").replace(/["\\]/g, "\\$&")}"` };
}

function filesIn(root: string, path: string): string[] {
  return isFolder(join(root, path))
    ? namesIn(join(root, path)).flatMap((name) => filesIn(root, `${path}/${name}`))
    : [path];
}
