// What has landed and is not in the user's branch. `review`, `merge`, the report and the lanes all ask here.

import { REMOVED, seenBase } from "../../control/landing/base-history.js";
import type { Session } from "../../control/session.js";
import { type Commit, todosOf } from "../../kernel/history/commit.js";
import type { Entry } from "../../kernel/history/fates.js";
import { integrationOf } from "../goal-branch.js";
import { Repository } from "../repository.js";
import { History } from "./log.js";
import { survey } from "./survey.js";

/** Compares a tip of the integration branch with a commit of the base. */
export async function compareWithBase(session: Session, history: History, base: string, tip: string): Promise<Entry[]> {
  return base === tip ? [] : survey(history, { base, tip, former: await formerBases(session, history) });
}

/** Where the base has stood since the integration branch last agreed with it. */
export async function formerBases(session: Session, history: History): Promise<string[]> {
  const { name, seen } = await session.read(async (board) => {
    const name = board.goal.policy.base;
    return { name, seen: name === undefined ? undefined : await seenBase(board, name) };
  });
  if (!name || !seen) return [];
  // On a shared board the base is the remote's, of which this clone's reflog says nothing.
  const reflog = integrationOf(session, history.repository).remote ? [] : await history.reflog(name);
  const later = reflog.filter(({ at }) => at > seen.at).length;
  // With no count to go by, the entry that was current then is needed too, and git keeps only whole seconds.
  const unseen =
    seen.reflog === undefined
      ? reflog.filter(({ at }) => at > seen.at - 1000).length + 1
      : Math.max(later, reflog.length - seen.reflog);
  return [...new Set([...seen.commits, ...reflog.slice(0, unseen).map(({ commit }) => commit)])];
}

export interface UnmergedTodo {
  todo_id: string;
  /** Oldest first. A todo that made progress, or a monitor, has several. */
  commits: Commit[];
  /** The base has the todo's work, and this is the revert of it. */
  isRevert: boolean;
}

export interface Unmerged {
  /** The integration branch, and the base. */
  from: string;
  into: string;
  /** In the order of their landing. A todo that was reverted before it was merged is left out. */
  todos: UnmergedTodo[];
  /** Commits that people made on the integration branch. */
  others: Commit[];
  /** Done work that the user has taken off a branch. `merge --again` brings it back. */
  removed: { todo_id: string; from: string }[];
  /** What a person should know about the branches, a sentence each. */
  notes: string[];
}

/** Undefined outside a repository. It also brings the board up to date with reverts that were made by hand. */
export async function unmergedWork(session: Session): Promise<Unmerged | undefined> {
  const repository = Repository.around(session.project.root);
  if (!repository) return undefined;
  const branch = integrationOf(session, repository);
  const { policy, kept } = await session.read(async (board) => ({ ...board.goal, kept: await REMOVED.all(board) }));
  const into = policy.base ?? "HEAD";
  const tip = await branch.tip();
  const base = tip && (await repository.baseCommit(policy.base));
  const entries = tip && base ? await compareWithBase(session, new History(session, repository), base, tip) : [];
  const pending = entries.flatMap(({ commit, fate }) => (fate === "pending" ? commit : []));
  const todos = new Map<string, UnmergedTodo>();
  for (const commit of pending)
    for (const todo_id of todosOf(commit)) {
      const commits = [...(todos.get(todo_id)?.commits ?? []), commit];
      todos.set(todo_id, { todo_id, commits, isRevert: !commit.marks.some((mark) => mark.todo_id) });
    }
  const others = pending.filter(({ marks, parents }) => marks.length === 0 && parents.length < 2);
  const removed = [...kept].map(([todo_id, { from }]) => ({ todo_id, from }));
  return { from: branch.name, into, todos: [...todos.values()], others, removed, notes: [] };
}
