// What has become of each commit that the integration branch has and the base lacks.

import { type Commit, isOneLanding, revertedBy } from "./commit.js";

/**
 * - `pending`: the base has never had it.
 * - `merged`: the base has it in another commit, after a rebase, an amend or a squash.
 * - `removed`: a todo's work that the base once had, and that the user has taken out.
 * - `dropped`: any other commit that the base once had, or removed work together with its revert.
 * - `undone`: pending, and so is its exact revert, so that neither changes anything.
 */
export type Fate = "pending" | "merged" | "removed" | "dropped" | "undone";

export interface Entry {
  commit: Commit;
  fate: Fate;
  /** The commit of the base that has it, if that has nothing else. */
  copy?: string;
  /** It counts as removed because a squash has only part of it. */
  partly?: boolean;
  /** This very commit was once on the base. */
  wasInBase?: boolean;
}

export interface Histories {
  /** On the integration branch and not on the base, parents first. */
  ours: Commit[];
  /** On the base and not on the integration branch. */
  theirs: Commit[];
  /** Once on the base, and no longer. */
  lost: Commit[];
}

/** Judges by ancestry, trailers and whole trees. What stays `pending` may still be in a squash with a message of its own. */
export function judgeByName({ ours, theirs, lost }: Histories): Entry[] {
  const lostIds = new Set(lost.map(({ id }) => id));
  const ourIds = new Set(ours.map(({ id }) => id));
  const lostCopies = lost.filter(({ id }) => !ourIds.has(id));
  const [inBase, onceInBase] = [copiesIn(theirs), copiesIn(lostCopies)];
  const [squashed, onceSquashed] = [withTreeIn(ours, theirs), withTreeIn(ours, lostCopies)];
  return ours.map((commit): Entry => {
    const { id, marks } = commit;
    const copies = marks.map(({ change }) => inBase.get(change)?.shift());
    const wasCopied = marks.map(({ change }) => onceInBase.get(change)?.shift()).some(Boolean);
    const [copy] = copies;
    if (copy && copies.every(Boolean))
      return { commit, fate: "merged", copy: isOneLanding(copy) ? copy.id : undefined };
    if (marks.length === 0 && lostIds.has(id)) return { commit, fate: "dropped", wasInBase: true };
    if (squashed.has(id)) return { commit, fate: "merged" };
    if (lostIds.has(id)) return { commit, fate: "removed", wasInBase: true };
    return { commit, fate: wasCopied || onceSquashed.has(id) ? "removed" : "pending" };
  });
}

/** By change. Each is used once, since a todo of format 1 may have landed several times under one name. */
function copiesIn(commits: Commit[]): Map<string, Commit[]> {
  const copies = new Map<string, Commit[]>();
  for (const commit of commits)
    for (const { change } of commit.marks) copies.set(change, [...(copies.get(change) ?? []), commit]);
  return copies;
}

/** Those of `ours` that lead up to a tree which one of `others` has too, and does not name by its trailers. */
function withTreeIn(ours: Commit[], others: Commit[]): Set<string> {
  const trees = new Set(
    others.flatMap(({ tree, files, marks }) => (files.length > 0 && marks.length === 0 ? tree : [])),
  );
  const found = new Set<string>();
  for (const { id, tree, parents } of ours.toReversed())
    if (found.has(id) || trees.has(tree)) for (const each of [id, ...parents]) found.add(each);
  return found;
}

/** Finds each commit that has the same fate as its exact revert. Together the two are no work at all. */
export function pairReverts(entries: Entry[]): Entry[] {
  const [undone, dropped] = [pairsAmong(entries, "pending"), pairsAmong(entries, "removed")];
  return entries.map((entry) => {
    if (undone.has(entry.commit.id)) return { ...entry, fate: "undone" };
    return dropped.has(entry.commit.id) ? { ...entry, fate: "dropped" } : entry;
  });
}

function pairsAmong(entries: Entry[], wanted: Fate): Set<string> {
  const commits = entries.flatMap(({ commit, fate }) => (fate === wanted ? commit : []));
  const paired = new Set<string>();
  // Newest first, so that a revert of a revert leaves the work as it is.
  for (const [index, commit] of [...commits.entries()].reverse()) {
    if (paired.has(commit.id) || commit.marks.some(({ todo_id }) => todo_id)) continue;
    const targets = undoneBy(
      commit,
      commits.slice(0, index).filter(({ id }) => !paired.has(id)),
    );
    if (targets.length > 0) for (const { id } of [commit, ...targets]) paired.add(id);
  }
  return paired;
}

/** The commits that this one takes back, if it does nothing else and they are all among `earlier`. */
function undoneBy(commit: Commit, earlier: Commit[]): Commit[] {
  const named = revertedBy(commit);
  const reverts = commit.marks[0]?.reverts;
  if (named.length === 0) return earlier.filter((each) => isInverse(commit, each)).slice(-1);
  const targets = reverts
    ? earlier.filter(({ marks }) => marks[0]?.todo_id === reverts).slice(-named.length)
    : earlier.filter(({ id }) => named.some((name) => id.startsWith(name)));
  return targets.length === named.length && (reverts || cancelOut([commit, ...targets])) ? targets : [];
}

function isInverse(a: Commit, b: Commit): boolean {
  const swapped = ({ path, before, after }: Commit["files"][number], index: number): boolean =>
    b.files[index]?.path === path && b.files[index].before === after && b.files[index].after === before;
  return a.files.length > 0 && a.files.length === b.files.length && a.files.every(swapped);
}

/** A person's revert may hold edits of their own, which must not be dropped with it. */
function cancelOut([revert, ...targets]: Commit[]): boolean {
  const sizes = (commits: (Commit | undefined)[], key: "added" | "removed"): string =>
    commits
      .flatMap((commit) => commit?.files.map((file) => `${file.path} ${file[key]}`) ?? [])
      .sort()
      .join("\n");
  return (
    sizes([revert], "added") === sizes(targets, "removed") && sizes([revert], "removed") === sizes(targets, "added")
  );
}

/** Whether merging the two would bring back what the user took out, or repeat what the base has. */
export function needsCarry(entries: Entry[]): boolean {
  return entries.some(({ fate }) => fate !== "pending" && fate !== "undone");
}
