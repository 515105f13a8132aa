// What an agent has told its own index that the files alone do not show.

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

interface Entry {
  mode: string;
  isSparse: boolean;
}

function entriesIn(listing: string): Map<string, Entry> {
  return new Map(
    splitPaths(listing).map((line) => [
      line.slice(line.indexOf("\t") + 1),
      { mode: line.slice(2, 8), isSparse: line.startsWith("S") },
    ]),
  );
}
