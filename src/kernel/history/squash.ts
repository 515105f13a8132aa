// Recognises work in a commit whose message does not name it, such as a squash.

import type { Commit, FileChange } from "./commit.js";

/** By path, the pairs of neighbouring lines that a commit creates. A pair says where a line went, and not only that it did. */
export type Fingerprint = Map<string, Set<string>>;

/** Two people who add the same dependency write these alike, so a match in one shows nothing. */
const MANIFEST =
  /(^|\/)([^/]*[.-]lock[^/]*|[^/]*\.(toml|mod|sum)|package\.json|[^/]*requirements[^/]*\.txt|Gemfile|pom\.xml)$/;

/** `hunks` has the lines of a patch with one line of context, by path. */
export function fingerprintOf(hunks: Map<string, string[]>): Fingerprint {
  const pairs = (lines: string[], skipped: string): string[] => {
    const side = lines.filter((line) => !line.startsWith(skipped) && !line.startsWith("\\"));
    const texts = side.map((line) => (line.startsWith("@@") ? "\0" : line.slice(1)));
    return texts.map((text, index) => `${text}\n${texts[index + 1] ?? "\0"}`);
  };
  return new Map(
    [...hunks].map(([path, lines]) => {
      const old = new Set(pairs(lines, "+"));
      return [path, new Set(pairs(lines, "-").filter((pair) => !old.has(pair)))];
    }),
  );
}

export interface Printed {
  commit: Commit;
  print: Fingerprint;
}

/** How much of its change to one file the other commit makes too, from 0 to 1. */
function shareOf(file: FileChange, { print }: Printed, other: Printed): number {
  const theirs = other.commit.files.find(({ path }) => path === file.path);
  if (!theirs) return 0;
  if (theirs.after === file.after) return 1;
  const pairs = [...(print.get(file.path) ?? [])];
  return pairs.filter((pair) => other.print.get(file.path)?.has(pair)).length / (pairs.length || 1);
}

/** The last change of which `squash` has a whole file. If it is a squash, it reaches that far. */
export function lastShared(changes: Printed[], squash: Printed): Commit | undefined {
  return changes.findLast((change) => change.commit.files.some((file) => shareOf(file, change, squash) === 1))?.commit;
}

/**
 * The changes that `squash` has, whole or as the user edited them. `lacking` are the paths that merging all of `changes`
 * into it would still alter.
 */
export function takenBy(changes: Printed[], squash: Printed, lacking: Set<string>): Commit[] {
  const rated = changes.map((change) => {
    const { files } = change.commit;
    const shares = files.map((file) => shareOf(file, change, squash));
    const same = files.filter((_, index) => shares[index] === 1);
    const has = files.filter((file) => same.includes(file) || !lacking.has(file.path));
    const telling = same.some(({ path }) => !MANIFEST.test(path));
    return {
      commit: change.commit,
      isWhole: has.length === files.length,
      vouches: telling && same.length === files.length,
      isMost: telling && has.length * 2 >= files.length,
      isSome: files.some(
        ({ path }, index) => ((shares[index] ?? 0) > 0.5 || !lacking.has(path)) && !MANIFEST.test(path),
      ),
    };
  });
  const isSquash = rated.some(({ vouches }) => vouches);
  return rated.flatMap(({ commit, isWhole, isMost, isSome }) =>
    isWhole || isMost || (isSome && isSquash) ? commit : [],
  );
}
