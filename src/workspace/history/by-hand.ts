// Brings the board up to date with what a person has done to landed work in git.

import type { Board } from "../../control/board.js";
import { landedCommits } from "../../control/landing/deliveries.js";
import { noteRemoved, REMOVED, type RemovedWork } from "../../control/landing/removed-work.js";
import { noteHandReverts } from "../../control/landing/reverts.js";
import type { Session } from "../../control/session.js";
import { type Commit, isOneLanding, revertedBy, todosOf } from "../../kernel/history/commit.js";
import type { Entry } from "../../kernel/history/fates.js";
import { label } from "../../kernel/state/todo.js";
import { listOf } from "../../kernel/text.js";
import { isAncestor } from "../../system/git.js";
import { integrationOf } from "../goal-branch.js";
import { savedRef } from "../repository.js";
import { compareWithBase } from "./base.js";
import type { History } from "./log.js";
import { survey } from "./survey.js";

/** While a landing is recorded, the branch may be ahead of the board, which is nobody's doing. */
async function isLanding(board: Board): Promise<boolean> {
  return (await board.claimed()).some(({ claim }) => claim.landing);
}

/**
 * An integration branch that was deleted or reset goes on from where it is now. This keeps what it held on a ref, and
 * returns a sentence on that. Undefined if the branch or the base has all the work.
 */
export async function keepLostLandings(session: Session, history: History): Promise<string | undefined> {
  const { repository } = history;
  const branch = integrationOf(session, repository);
  const { tip: landed, policy } = await session.read(async (board) => board.goal);
  const tip = await branch.tip();
  // A shared branch that is gone is made again from this clone's.
  if (!landed || landed === tip || (branch.remote && !tip)) return undefined;
  if (tip && (await isAncestor(repository.top, landed, tip))) return undefined;
  const base = await branch.baseCommit(policy.base);
  if (await isAncestor(repository.top, landed, base)) return undefined;
  const isCurrent = async (board: Board): Promise<boolean> => board.goal.tip === landed && !(await isLanding(board));
  if (!(await session.read(isCurrent))) return undefined;

  const lack = `${branch.name} ${tip ? "lacks its last landing" : "was deleted before it was merged"}, so lanes go on without`;
  if (!(await branch.find(landed))) return `${lack} ${landed.slice(0, 7)}, which this repository does not have.`;
  const ref = savedRef(session.goalId, "branch", landed.slice(0, 7));
  if (!session.dryRun) await repository.setRef(ref, landed);
  const isMissing = ({ fate }: Entry): boolean => fate === "pending" || fate === "removed";
  const offTip = tip ? (await survey(history, { base: tip, tip: landed })).filter(isMissing) : undefined;
  const lost = (await compareWithBase(session, history, { base, tip: landed }))
    .filter((entry) => isMissing(entry) && (offTip?.some(({ commit }) => commit.id === entry.commit.id) ?? true))
    .filter(({ commit }) => commit.files.length > 0);
  if (lost.length === 0) return undefined;
  const removed = workIn(lost);
  await session.write(async (board) => (await isCurrent(board)) && noteRemoved(board, removed, branch.name, ref));
  const what = removed.length > 0 ? listOf([...new Set(removed.map(({ todo_id }) => label(todo_id)))]) : "that work";
  const way = lost.every(({ commit }) => commit.marks.length > 0)
    ? "loopx merge --again, which takes it from"
    : "git merge";
  return `${lack} ${what}. To bring it back: ${way} ${ref}`;
}

/** The todos that these entries did, each with its commit. One that shares a squash with others has none. */
export function workIn(entries: Entry[]): RemovedWork[] {
  return entries.flatMap(({ commit: { id, marks } }) =>
    marks.flatMap(({ todo_id }) => (todo_id ? { todo_id, commit: isOneLanding({ marks }) ? id : undefined } : [])),
  );
}

/** Notes the reverts that were made with git, and the removed work that is back. `tips` are the base and the tip. */
export async function followEditsByHand(
  session: Session,
  history: History,
  tips: (string | undefined)[],
  compared: Entry[] | Promise<Entry[]>,
): Promise<void> {
  const heads = tips.filter((tip) => tip !== undefined);
  const { created_at, removed } = await session.read(async (board) => ({
    created_at: board.goal.created_at,
    removed: await REMOVED.all(board),
  }));
  const since = `--since=@${Math.floor(created_at / 1000) - 1} +0000`;
  const reverts = await history.commits(heads, { flags: [since, "--basic-regexp", "--grep=^This reverts commit "] });
  const entries = await compared;
  await followReverts(session, history, reverts, entries);
  if (removed.size === 0) return;

  const gone = new Set(entries.flatMap(({ commit, fate }) => (fate === "removed" ? commit.id : [])));
  const ours = await history.commits(heads, { flags: [since, "--fixed-strings", `--grep=${history.kernel}`] });
  const present = new Set(ours.flatMap(({ id, marks }) => (gone.has(id) ? [] : marks.map(({ change }) => change))));
  const changes = await changesOf(
    history,
    [...removed.values()].flatMap(({ commits }) => commits),
  );
  const back = [...removed].filter(([, { commits }]) => commits.every((id) => present.has(changes.get(id) ?? "")));
  if (back.length > 0)
    await session.write(async (board) => {
      for (const [todoId] of back) if (await REMOVED.get(board, todoId)) await REMOVED.remove(board, todoId);
    });
}

async function followReverts(session: Session, history: History, reverts: Commit[], entries: Entry[]): Promise<void> {
  /** By change: the commit that last took it back, or else that it has been brought back. */
  const verdicts = new Map<string, { todo_id: string; by?: Commit; isReverted: boolean }>();
  const judge = ({ marks }: Commit, by: Commit | undefined, isReverted: boolean): void => {
    for (const { change, todo_id } of marks) if (todo_id) verdicts.set(change, { todo_id, by, isReverted });
  };
  const known = new Map((await history.named(reverts.flatMap(revertedBy))).map((commit) => [commit.id, commit]));
  const apply = async (revert: Commit, by: Commit, isReverted: boolean): Promise<void> => {
    for (const name of revertedBy(revert)) {
      const target =
        known.get(name) ?? (revert === by && name.length >= 40 ? undefined : (await history.named([name]))[0]);
      if (!target) continue;
      const brought =
        target.parents.length > 1 ? await history.commits([target.id, `^${target.parents[0]}`]) : [target];
      for (const commit of brought) {
        judge(commit, by, isReverted);
        await apply(commit, by, !isReverted);
      }
    }
  };
  // A pair of commits that cancel out needs no message to be a revert.
  for (const { commit, fate } of entries) if (fate === "undone") judge(commit, undefined, true);
  const withdrawn = new Set(
    entries.flatMap(({ commit, fate }) => (fate === "removed" || fate === "dropped" ? commit.id : [])),
  );
  const inForce = reverts.filter(({ id }) => !withdrawn.has(id));
  for (const revert of reverts) if (!inForce.includes(revert)) await apply(revert, revert, false);
  for (const revert of inForce) await apply(revert, revert, true);
  if (verdicts.size === 0) return;

  const doubtful = await session.read(async (board) => {
    const found: { todo_id: string; isReverted: boolean; commits: string[] }[] = [];
    for (const todo of await board.todos({ ids: [...new Set([...verdicts.values()].map(({ todo_id }) => todo_id))] })) {
      const { id: todo_id, reverted, status, result } = todo;
      if (status === "done" && !reverted)
        found.push({ todo_id, isReverted: true, commits: await landedCommits(board, todo) });
      if (status === "cancelled" && reverted && result?.commit)
        found.push({ todo_id, isReverted: false, commits: [result.commit] });
    }
    return found;
  });
  const changes = await changesOf(
    history,
    doubtful.flatMap(({ commits }) => commits),
  );
  const news = doubtful.flatMap(({ todo_id, isReverted, commits }) => {
    const all = commits.map((id) => verdicts.get(changes.get(id) ?? ""));
    const by = all.at(-1)?.by;
    const isSo = all.length > 0 && all.every((verdict) => verdict?.isReverted === isReverted);
    return isSo ? { todo_id, isReverted, commit: by?.id, by_hand: !by || todosOf(by).length === 0 } : [];
  });
  if (news.length > 0) await session.write(async (board) => (await isLanding(board)) || noteHandReverts(board, news));
}

/** By commit, its change. */
async function changesOf(history: History, ids: string[]): Promise<Map<string, string | undefined>> {
  return new Map((await history.named(ids)).map(({ id, marks }) => [id, marks.at(-1)?.change]));
}
