// Compares the integration branch with the goal's base, knowing where the base has been.

import { seenBase } from "../../control/landing/base-history.js";
import type { Session } from "../../control/session.js";
import type { Entry } from "../../kernel/history/fates.js";
import { integrationOf } from "../goal-branch.js";
import type { History } from "./log.js";
import { survey } from "./survey.js";

export interface Comparison {
  /** A commit of the base, and one of the integration branch. */
  base: string;
  tip: string;
  /** `base` is the branch in this clone, even on a shared board, where lanes follow the remote's. */
  isLocal?: boolean;
}

export async function compareWithBase(
  session: Session,
  history: History,
  { base, tip, isLocal }: Comparison,
): Promise<Entry[]> {
  return base === tip ? [] : survey(history, { base, tip, former: formerBases(session, history, isLocal) });
}

/** Sets of revisions, each of which names commits that the base had and has lost. */
async function formerBases(session: Session, history: History, isLocal = false): Promise<string[][]> {
  const { name, seen, created_at } = await session.read(async (board) => {
    const { policy, created_at } = board.goal;
    return { name: policy.base, seen: await seenBase(board, policy.base ?? ""), created_at };
  });
  const branch = integrationOf(session, history.repository);
  const current = name && (await branch.baseTip(name));
  if (!name) return [];
  const lostFrom = (commits: string[], now: string | undefined): string[] =>
    now ? [...new Set(commits.filter((commit) => commit !== now)), `^${now}`] : [];
  if (branch.remote && !isLocal) return [lostFrom(seen.commits, current)];

  const reflog = await history.reflog(name);
  // With no count to go by, the entry that was current at that time is needed too, and git keeps only whole seconds.
  const since = (at: number): number => reflog.filter((entry) => entry.at > at - 1000).length + 1;
  const latest = (count: number): string[] => reflog.slice(0, count).map(({ commit }) => commit);
  if (branch.remote) return [lostFrom(seen.commits, current), lostFrom(latest(since(created_at)), reflog[0]?.commit)];
  const later = reflog.filter(({ at }) => at > seen.at).length;
  const unseen = seen.reflog === undefined ? since(seen.at) : Math.max(later, reflog.length - seen.reflog);
  return [lostFrom([...seen.commits, ...latest(unseen)], current)];
}
