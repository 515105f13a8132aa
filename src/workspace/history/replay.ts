// Cherry-picks and reverts with no checkout, so that a try changes nothing.

import { refusal } from "../../kernel/errors.js";
import { type Commit, isTodosMerge } from "../../kernel/history/commit.js";
import { type Entry, needsCarry } from "../../kernel/history/fates.js";
import { headline } from "../../kernel/text.js";
import { laterOf, type TrialMerge, trialMerge } from "../../system/git.js";
import type { Repository } from "../repository.js";
import type { History } from "./log.js";

export type Picked = { tree: string } | { conflicts: string[] };

/** The tree after the change from commit `from` to its child `to` is applied to it. */
async function applyTo({ repository }: History, tree: string, from: string, to: string): Promise<Picked> {
  const merged = await mergeFrom(repository, tree, from, to);
  if (!merged.tree) throw needsNewerGit(merged.complaint);
  return merged.isClean ? { tree: merged.tree } : { conflicts: merged.conflicts };
}

async function mergeFrom(repository: Repository, tree: string, from: string, to: string): Promise<TrialMerge> {
  // git before 2.40 cannot be told the merge base, so it is given a commit that has no other.
  const ours = await repository.commit(tree, [from], "A tree to apply a change to\n");
  return trialMerge(repository.top, ours, to);
}

/** The result of picking a commit onto another. Files that conflict have their markers. */
export function pickOnto(repository: Repository, onto: string, commit: string): Promise<TrialMerge> {
  return mergeFrom(repository, `${onto}^{tree}`, `${commit}^`, commit);
}

function needsNewerGit(complaint: string): Error {
  return refusal(
    "git_failed",
    `git cannot merge without a checkout: ${headline(complaint)}`,
    "This needs git 2.38 or later.",
  );
}

/** The paths that would change, with no conflict, if a commit were picked onto another. */
export async function pathsAlteredBy({ repository }: History, onto: Commit, commit: Commit): Promise<string[]> {
  const ours = await repository.commit(onto.tree, commit.parents, "A tree to apply a change to\n");
  const { tree, conflicts } = await trialMerge(repository.top, ours, commit.id);
  if (!tree) return commit.files.map(({ path }) => path);
  return (await repository.changedPaths(onto.id, tree)).filter((path) => !conflicts.includes(path));
}

/** What a todo's merge did beyond merging, as a commit with one parent. */
export async function ownWorkOf(history: History, merge: Commit): Promise<Commit> {
  const { repository } = history;
  const [ours = "", theirs = ""] = merge.parents;
  const { tree = merge.tree } = await trialMerge(repository.top, ours, theirs);
  const automatic = await repository.commit(tree, [], "What git merged by itself\n");
  const id = await repository.commit(merge.tree, [automatic], merge.message);
  const [own] = await history.commits([id, `^${automatic}`], { lines: true });
  return { ...merge, id, parents: [automatic], files: own?.files ?? [] };
}

/** A commit on top of this one that takes it back. */
export function inverseOf({ repository }: History, { id }: Commit): Promise<string> {
  return repository.commit(`${id}^1^{tree}`, [id], "The inverse of a change\n");
}

/** The tree of `onto` without these commits, which are given oldest first. */
export async function without(history: History, onto: string, commits: Commit[]): Promise<Picked> {
  let picked: Picked = { tree: `${onto}^{tree}` };
  for (const commit of commits.toReversed())
    if ("tree" in picked) picked = await applyTo(history, picked.tree, commit.id, await inverseOf(history, commit));
  return picked;
}

export interface Replayed {
  head: string;
  /** Each commit that changed something, with its copy. */
  copies: { commit: Commit; copy: string }[];
  /** `paths` is empty for one that was left out only because it needs another of these. */
  conflicting: { commit: Commit; paths: string[] }[];
}

/**
 * Copies commits onto another, oldest first, and leaves out plain merges and what conflicts. The same input gives the same
 * commits, so the user's `merge` and a lane that follows the base agree.
 */
export async function replay(
  history: History,
  onto: string,
  commits: Commit[],
  needs: (commit: Commit, earlier: Commit) => boolean = () => false,
): Promise<Replayed> {
  const [start] = await history.named([onto]);
  let head = { id: onto, tree: start?.tree ?? "", committedAt: start?.committedAt ?? 0 };
  const result: Omit<Replayed, "head"> = { copies: [], conflicting: [] };
  const trees = new Map(commits.map(({ id, tree }) => [id, tree]));
  for (const given of commits.filter((each) => each.parents.length < 2 || isTodosMerge(each))) {
    const commit = isTodosMerge(given) ? await ownWorkOf(history, given) : given;
    const [parent] = commit.parents;
    let picked: Picked;
    if (result.conflicting.some((earlier) => needs(commit, earlier.commit))) picked = { conflicts: [] };
    else if (!parent) picked = { conflicts: commit.files.map(({ path }) => path) };
    else if (parent === head.id || trees.get(parent) === head.tree) picked = commit;
    else picked = await applyTo(history, head.tree, parent, commit.id);

    if ("conflicts" in picked) result.conflicting.push({ commit, paths: picked.conflicts });
    else if (picked.tree !== head.tree) {
      // A child that is older than its parent misleads git's walks.
      const committedAt = Math.max(head.committedAt, commit.committedAt);
      const id = parent === head.id ? commit.id : await copyOf(history, commit, picked.tree, head.id, committedAt);
      head = { id, tree: picked.tree, committedAt };
      result.copies.push({ commit, copy: id });
    }
  }
  return { ...result, head: head.id };
}

function copyOf(
  history: History,
  { author, message }: Commit,
  tree: string,
  parent: string,
  at: number,
): Promise<string> {
  return history.repository.commit(tree, [parent], message, {
    GIT_AUTHOR_NAME: author.name || "unknown",
    GIT_AUTHOR_EMAIL: author.email,
    GIT_AUTHOR_DATE: author.date,
    GIT_COMMITTER_DATE: `@${at} +0000`,
  });
}

/**
 * Puts the pending entries on the base. Where an agent has resolved a merge and nothing before that has changed, that
 * much of the history is kept as it is, so that the conflict need not be resolved again.
 */
export async function replayPending(
  history: History,
  base: string,
  entries: Entry[],
  needs?: Parameters<typeof replay>[3],
): Promise<Replayed> {
  const intact = new Set<string>();
  const ids = new Set(entries.map(({ commit }) => commit.id));
  for (const { commit, fate } of entries)
    if (!needsCarry([{ commit, fate }]) && commit.parents.every((id) => intact.has(id) || !ids.has(id)))
      intact.add(commit.id);
  const resolved = entries.findLast(({ commit }) => intact.has(commit.id) && isTodosMerge(commit))?.commit;
  const start = resolved && (await joined(history, base, resolved.id));
  const kept = resolved && start ? await history.commits([resolved.id, `^${base}`]) : [];
  const rest = entries.flatMap(({ commit, fate }) =>
    fate === "pending" && !kept.some(({ id }) => id === commit.id) ? commit : [],
  );
  const result = await replay(history, start ?? base, rest, needs);
  return { ...result, copies: [...kept.map((commit) => ({ commit, copy: commit.id })), ...result.copies] };
}

/** The later of two commits, or else a merge of them. Undefined if they conflict. */
export async function joined({ repository }: History, ours: string, theirs: string): Promise<string | undefined> {
  const later = await laterOf(repository.top, ours, theirs);
  if (later) return later;
  const { tree, isClean } = await trialMerge(repository.top, ours, theirs);
  return tree && isClean ? repository.commit(tree, [ours, theirs], "Merge the work that has landed\n") : undefined;
}
