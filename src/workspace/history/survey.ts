// Compares the integration branch with the base, however the user has merged or rewritten that.

import type { Commit } from "../../kernel/history/commit.js";
import { type Entry, type Fate, judgeByName, pairReverts } from "../../kernel/history/fates.js";
import { lastShared, type Printed, takenBy } from "../../kernel/history/squash.js";
import { trialMerge } from "../../system/git.js";
import type { History } from "./log.js";

/** How many commits with no trailer are searched for squashed work. */
const MOST_CANDIDATES = 300;

export interface Sides {
  base: string;
  tip: string;
  /** Sets of revisions that name what the base has lost. */
  former?: Promise<string[][]>;
}

/** Each commit that `tip` has and `base` lacks, parents first, with what has become of it. */
export async function survey(history: History, { base, tip, former }: Sides): Promise<Entry[]> {
  if (base === tip) return [];
  const [ours, theirs, lost] = await Promise.all([
    history.commits([tip, `^${base}`], { lines: true }),
    history.commits([base, `^${tip}`]),
    lostCommits(history, base, former),
  ]);
  const ourIds = new Set(ours.map(({ id }) => id));
  const named = judgeByName({ ours, theirs, lost });
  const merged = await judgeByContent(history, named, theirs, "merged");
  const lostCopies = lost.filter(({ id }) => !ourIds.has(id));
  return pairReverts(await judgeByContent(history, merged, lostCopies, "removed"));
}

async function lostCommits(history: History, base: string, former: Sides["former"]): Promise<Commit[]> {
  const found = await Promise.all(
    ((await former) ?? []).map((revisions) => history.commits([...revisions, `^${base}`])),
  );
  return [...new Map(found.flat().map((commit) => [commit.id, commit])).values()];
}

/** Gives `fate` to the entries whose changes one of `others` makes too. */
async function judgeByContent(history: History, entries: Entry[], others: Commit[], fate: Fate): Promise<Entry[]> {
  const isOpen = (entry: Entry): boolean => entry.fate === "pending" || (entry.fate === "removed" && fate === "merged");
  const open = entries.flatMap((entry) => (isOpen(entry) && entry.commit.files.length > 0 ? entry.commit : []));
  const overlaps = (paths: Set<string>) => (commit: Commit) => commit.files.some(({ path }) => paths.has(path));
  const candidates = others.filter(overlaps(pathsOf(open))).slice(0, MOST_CANDIDATES);
  if (candidates.length === 0) return entries;

  const prints = await history.fingerprints([...open.filter(overlaps(pathsOf(candidates))), ...candidates]);
  const printed = (commit: Commit): Printed => ({ commit, print: prints.get(commit.id) ?? new Map() });
  const taken = new Set<string>();
  for (const squash of candidates.map(printed)) {
    const changes = open.filter(({ id }) => !taken.has(id)).map(printed);
    const last = lastShared(changes, squash);
    if (!last) continue;
    const reached = changes.slice(0, changes.findIndex(({ commit }) => commit === last) + 1);
    const lacking = (await pathsLacking(history, squash.commit, last)) ?? pathsOf(open);
    for (const { id } of takenBy(reached, squash, lacking)) taken.add(id);
  }
  return entries.map((entry) => (taken.has(entry.commit.id) ? { ...entry, fate } : entry));
}

function pathsOf(commits: Commit[]): Set<string> {
  return new Set(commits.flatMap(({ files }) => files.map(({ path }) => path)));
}

/** The paths that merging `work` into `squash` would change or conflict in. Undefined if git cannot merge them. */
async function pathsLacking({ repository }: History, squash: Commit, work: Commit): Promise<Set<string> | undefined> {
  const { tree, conflicts } = await trialMerge(repository.top, squash.id, work.id);
  return tree ? new Set([...conflicts, ...(await repository.changedPaths(squash.id, tree))]) : undefined;
}
