// Recognises work in a commit whose message does not name it, such as a squash.

import type { Commit, FileChange } from "./commit.js";

/** By path, the pairs of neighbouring lines that a commit creates. A pair says where a line went, and not only that it did. */
export type Fingerprint = Map<string, Set<string>>;

/** Two people who set up the same tool or add the same dependency write these alike, so a match in one shows nothing. */
const SETTINGS =
  /(^|\/)(\.[^/]+|[^/]*[.-]lock[^/]*|[^/]*\.(toml|mod|sum)|package\.json|[^/]*requirements[^/]*\.txt|Gemfile|pom\.xml)$/;

/** An edit with this many new pairs of lines is too long to be made twice by chance. */
const TELLING_PAIRS = 8;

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

/** The files that look the same in `squash`, though git's merge would still alter them. Like lines may stand in two places. */
export function doubtfulPaths(change: Printed, squash: Printed, lacking: Set<string>): string[] {
  return change.commit.files.flatMap((file) =>
    lacking.has(file.path) &&
    shareOf(file, change, squash) === 1 &&
    !squash.commit.files.some(({ path, after }) => path === file.path && after === file.after)
      ? file.path
      : [],
  );
}

/**
 * Which of `changes` the commit has whole, and which the user evidently took with edits or left out on purpose.
 * `lacking` are the paths that merging all of `changes` into it would still alter.
 */
export function takenBy(
  changes: Printed[],
  squash: Printed,
  lacking: Set<string>,
): { whole: Commit[]; partly: Commit[] } {
  const rated = changes.map((change) => {
    const { commit, print } = change;
    const same = commit.files.filter((file) => shareOf(file, change, squash) === 1);
    const isTelling = ({ path, before }: FileChange): boolean =>
      !SETTINGS.test(path) && (print.get(path)?.size ?? 0) >= (isAbsent(before) ? 1 : TELLING_PAIRS);
    const isNear = (file: FileChange): boolean =>
      !SETTINGS.test(file.path) && (shareOf(file, change, squash) > 0.5 || !lacking.has(file.path));
    const isWhole = commit.files.every((file) => same.includes(file) || !lacking.has(file.path));
    return { commit, isWhole, tells: same.some(isTelling), isNear: commit.files.some(isNear) };
  });
  const whole = rated.filter(({ isWhole }) => isWhole);
  const isSquash = whole.some(({ tells }) => tells);
  // One that is missing from the middle of a squash was taken out of it.
  const coversMost = isSquash && whole.length > 1 && whole.length * 2 > rated.length;
  const partly = rated.filter(
    ({ isWhole, tells, isNear }) => !isWhole && (tells || coversMost || (isNear && isSquash)),
  );
  return { whole: whole.map(({ commit }) => commit), partly: partly.map(({ commit }) => commit) };
}

function isAbsent(side: string): boolean {
  return side.startsWith("000000 ");
}
