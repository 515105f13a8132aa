// Files that git shows as modified in a fresh checkout, because their blob is not what their attributes would store:
// CRLF that was committed before `.gitattributes`, or plain content under a filter such as LFS.
import { createHash } from "node:crypto";
import { lstatSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { foldersUpFrom } from "../system/checkout.js";
import { readIfPresent } from "../system/files.js";
import { git, splitPaths } from "../system/git.js";
import { UNATTENDED } from "./repository.js";

const ATTRIBUTES = ".gitattributes";
/** Attributes under which a checkout writes other bytes than the blob's. LFS leaves a blob that is no pointer alone. */
const REWRITING = /\s(filter=(?!lfs\b)|ident\b|working-tree-encoding=)/;
const LARGEST_READ = 1 << 30;

/** A checkout, with the paths of its git folders. */
interface Tree {
  path: string;
  repository: { common: string };
  own(name: string): string;
}

/** A path that git reports as different from a base commit. */
export interface Difference {
  path: string;
  isAdded?: boolean;
  /** Its blob and mode in the base, and its mode now. */
  blob?: string;
  oldMode?: string;
  mode?: string;
}

/** Reads the output of `git diff --raw -z --no-abbrev --no-renames`. */
export function parseRawDiff(output: string): Difference[] {
  return [...output.matchAll(/:(\d+) (\d+) (\w+) \w+ (\w)\0([^\0]+)\0/g)].map(
    ([, oldMode, mode, blob, status, path = ""]) => ({ path, isAdded: status === "A", blob, oldMode, mode }),
  );
}

/** Reads the output of `git status --porcelain=v2 -z --no-renames`. */
export function parseStatus(output: string): Difference[] {
  return splitPaths(output).flatMap((entry): Difference[] => {
    const fields = entry.split(" ");
    const [kind, , , oldMode, , mode, blob] = fields;
    if (kind === "1") return [{ path: fields.slice(8).join(" "), blob, oldMode, mode }];
    return kind === "#" ? [] : [{ path: fields.slice(kind === "u" ? 10 : 1).join(" ") }];
  });
}

/** Those of `differences` whose bytes are still what a checkout of `base` writes. It seldom has to start git. */
export async function untouchedAmong(tree: Tree, base: string, differences: Difference[]): Promise<Difference[]> {
  // New attributes may be meant to store a file differently, as when it moves to LFS.
  const hasNewAttributes = differences.some(({ path }) => basename(path) === ATTRIBUTES);
  const untouched: Difference[] = [];
  const doubtful: Difference[] = [];
  for (const difference of differences) {
    const { path, blob, oldMode, mode } = difference;
    const bytes = oldMode?.startsWith("100") && mode?.startsWith("100") && bytesOf(join(tree.path, path));
    if (!bytes || !blob) continue;
    if (blobId(bytes, blob.length) === blob) (hasNewAttributes ? doubtful : untouched).push(difference);
    else if (mayBeRewritten(tree, path, bytes)) doubtful.push(difference);
  }
  return doubtful.length === 0 ? untouched : [...untouched, ...(await asInFreshCheckout(tree, base, doubtful))];
}

function bytesOf(file: string): Buffer | undefined {
  const stats = lstatSync(file, { throwIfNoEntry: false });
  return stats?.isFile() && stats.size < LARGEST_READ ? readFileSync(file) : undefined;
}

function blobId(bytes: Buffer, digits: number): string {
  const hash = createHash(digits === 40 ? "sha1" : "sha256");
  return hash.update(`blob ${bytes.length}\0`).update(bytes).digest("hex");
}

function mayBeRewritten({ path: top, repository }: Tree, path: string, bytes: Buffer): boolean {
  const files = [...foldersUpFrom(dirname(path))].map((folder) => join(top, folder, ATTRIBUTES));
  const attributes = [...files, join(repository.common, "info", "attributes")].map(readIfPresent).join("\n");
  return REWRITING.test(attributes) || (/\s(text(?!=auto)|eol=crlf)/.test(attributes) && bytes.includes("\r\n"));
}

/** Checks the files out in a scratch folder. Returns those that are modified there too, and have the same bytes. */
async function asInFreshCheckout(tree: Tree, base: string, files: Difference[]): Promise<Difference[]> {
  const [top, own] = [tree.path, tree.own("")];
  const scratch = mkdtempSync(join(own, "loopx-fresh-"));
  const env = { GIT_DIR: own, GIT_WORK_TREE: scratch, GIT_INDEX_FILE: `${scratch}.index` };
  const run = (args: string[], input?: string): Promise<string> =>
    git(scratch, [...UNATTENDED, "-c", "core.sparseCheckout=false", ...args], { env, input });
  try {
    await run(["read-tree", base]);
    await run(["checkout-index", "-z", "--stdin"], files.map(({ path }) => path).join("\0"));
    const same = files.filter(({ path }) => {
      const [fresh, current] = [bytesOf(join(scratch, path)), bytesOf(join(top, path))];
      return fresh && current?.equals(fresh);
    });
    if (same.length === 0) return [];
    const modified = new Set(splitPaths(await run(["diff", "-z", "--name-only", "--diff-filter=M"])));
    return same.filter(({ path }) => modified.has(path));
  } finally {
    for (const path of [scratch, env.GIT_INDEX_FILE]) rmSync(path, { recursive: true, force: true });
  }
}
