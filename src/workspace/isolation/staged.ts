// An agent's own index: what it is given, and what the agent has told it that the files alone do not show.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { splitPaths } from "../../system/git.js";
import type { View } from "./view.js";

const GITLINK = "160000";

/** Repeats `git add --force`, `git rm --cached` and `--chmod` in the runner's index, and undoes a sparse checkout. */
export async function takeStaged(view: View, { own, given }: { own: string; given: string }): Promise<void> {
  const list = ["ls-files", "-z", "--stage", "-t"];
  const [ours, theirs] = await Promise.all([
    view.git(list, undefined, { GIT_INDEX_FILE: given }).then(entriesIn),
    view.git(list, undefined, { GIT_INDEX_FILE: own }).then(entriesIn, () => undefined),
  ]);
  if (!theirs) return;
  const apply = async (args: string[], paths: string[]): Promise<void> => {
    if (paths.length > 0) await view.git([...args, "-z", "--stdin"], paths.join("\0"));
  };
  const files = [...theirs].filter(([, { mode }]) => mode !== GITLINK);
  const where = (test: (path: string, entry: Entry) => boolean): string[] =>
    files.flatMap(([path, entry]) => (test(path, entry) ? [path] : []));
  const isThere = (path: string): boolean => existsSync(join(view.path, path));

  const removed = [...ours.keys()].filter((path) => !theirs.has(path));
  const added = where((path) => !ours.has(path) && isThere(path));
  const hidden = where((path, { isSparse }) => isSparse && ours.get(path)?.isSparse === false && !isThere(path));
  await apply(["update-index", "--force-remove"], removed);
  await apply(["checkout-index"], hidden);
  // git refuses a path that has become a folder since, and `git add` takes that as it is now.
  await apply(["update-index", "--add"], added).catch(() => {});
  for (const [flag, mode] of Object.entries({ "+x": "100755", "-x": "100644" })) {
    const changed = where((path, entry) => entry.mode === mode && (ours.get(path)?.mode ?? "100644") !== mode);
    await apply(["update-index", `--chmod=${flag}`], changed.filter(isThere)).catch(() => {});
  }
}

/** Resets a copy of the runner's index to HEAD, except that it still names the new files, so `git diff` shows them too. */
export async function unstageIn(view: View, index: string): Promise<void> {
  const run = (args: string[], input?: string): Promise<string> => view.git(args, input, { GIT_INDEX_FILE: index });
  const added = new Set(
    splitPaths(await run(["diff-index", "--cached", "-z", "--name-only", "--diff-filter=A", "HEAD"])),
  );
  const entries = [...entriesIn(await run(["ls-files", "-z", "--stage", "-t"]))];
  await run(["reset", "--quiet", "--intent-to-add", "--", "."]);
  if (added.size === 0) return;
  // `git stash` refuses a file that is only intended, so one with content is staged as empty.
  const empty = await run(["hash-object", "-w", "--stdin"], "");
  const emptied = entries.filter(([path, { mode, blob }]) => added.has(path) && /^100/.test(mode) && blob !== empty);
  const info = emptied.map(([path, { mode }]) => `${mode} ${empty}\t${path}\0`).join("");
  if (info) await run(["update-index", "-z", "--index-info"], info);
}

interface Entry {
  mode: string;
  blob: string;
  isSparse: boolean;
}

function entriesIn(listing: string): Map<string, Entry> {
  return new Map(
    splitPaths(listing).map((line) => [
      line.slice(line.indexOf("\t") + 1),
      { mode: line.slice(2, 8), blob: line.split(" ")[2] ?? "", isSparse: line.startsWith("S") },
    ]),
  );
}
