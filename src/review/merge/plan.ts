// Decides which commit a merge brings into the user's branch. It makes commits, and touches no ref and no file.

import type { Session } from "../../control/session.js";
import { refusal } from "../../kernel/errors.js";
import { labels } from "../../kernel/history/carry.js";
import { type Commit, todosOf } from "../../kernel/history/commit.js";
import { type Entry, needsCarry } from "../../kernel/history/fates.js";
import type { Todo } from "../../kernel/state/model.js";
import { label, shortId } from "../../kernel/state/todo.js";
import { listOf } from "../../kernel/text.js";
import { replay } from "../../workspace/history/replay.js";
import { survey } from "../../workspace/history/survey.js";
import type { Standing, Unmerged } from "../../workspace/history/unmerged.js";

export interface Wanted {
  /** The branch to merge into, and its commit. */
  into: string;
  head: string;
  only: Todo[];
  /** The removed work to bring back. */
  again: Unmerged["removed"];
}

export interface MergePlan {
  source: string;
  /** What it brings, oldest first. */
  commits: Commit[];
  /** It is not the integration branch as the queue validated it. */
  isPart: boolean;
}

export async function planMerge(session: Session, standing: Standing, wanted: Wanted): Promise<MergePlan> {
  const { history } = standing;
  const { head, only, again } = wanted;
  const { tip, entries } = await againstHead(session, standing, wanted);
  if (only.length + again.length === 0 && !needsCarry(entries))
    return { source: tip ?? head, commits: entries.map(({ commit }) => commit), isPart: tip !== standing.tip };

  const pending = pendingIn(entries);
  const ids = new Set(only.map(({ id }) => id));
  const chosen = only.length > 0 ? pending.filter((commit) => todosOf(commit).some((id) => ids.has(id))) : pending;
  const brought = new Set([...chosen.flatMap(todosOf), ...again.map(({ todo_id }) => todo_id)]);
  for (const todo of only) if (!brought.has(todo.id)) throw notMergeable(todo, standing.branch.name, wanted.into);
  const returning = await history.inOrder(again.flatMap(({ commits }) => commits));
  const { head: source, copies } = await replayed(standing, wanted, head, [...returning, ...chosen], pending);
  return { source, commits: copies.map(({ commit, copy }) => ({ ...commit, id: copy })), isPart: true };
}

function pendingIn(entries: Entry[]): Commit[] {
  return entries.flatMap(({ commit, fate }) => (fate === "pending" ? commit : []));
}

/** On another branch than the base, what the base has lost must stay out too. */
async function againstHead(
  session: Session,
  standing: Standing,
  wanted: Wanted,
): Promise<Pick<Standing, "tip" | "entries">> {
  const { history, base, tip, entries } = standing;
  if (!tip || !base || standing.into === wanted.into) return standing;
  const hasLost = entries.some(({ fate }) => fate === "removed" || fate === "dropped");
  const clean = hasLost ? (await replayed(standing, { ...wanted, only: [] }, base, pendingIn(entries), [])).head : tip;
  const since = await session.read(async ({ goal }) => goal.created_at);
  const former = history
    .reflog(wanted.into)
    .then((moves) => [moves.flatMap(({ commit, at }) => (at > since - 1000 ? commit : []))]);
  return { tip: clean, entries: await survey(history, { base: wanted.head, tip: clean, former }) };
}

async function replayed(
  { history, branch }: Standing,
  { into, only }: Wanted,
  onto: string,
  commits: Commit[],
  pending: Commit[],
): ReturnType<typeof replay> {
  const result = await replay(history, onto, commits, () => true);
  const [first] = result.conflicting;
  if (!first) return result;
  const { commit, paths } = first;
  const earlier = pending.slice(0, Math.max(0, pending.indexOf(commit))).filter((each) => !commits.includes(each));
  const needed = earlier.filter(({ files }) => files.some(({ path }) => paths.includes(path))).flatMap(todosOf);
  const name = labels(todosOf(commit)) || commit.id.slice(0, 7);
  const fix =
    only.length > 0 && needed.length > 0
      ? `It builds on ${labels(needed)}: add ${[...new Set(needed)].map((id) => `--only ${shortId(id)}`).join(" ")}`
      : `Run loopx up to have a lane fit ${branch.name} to ${into}, or git cherry-pick ${commit.id.slice(0, 7)} yourself.`;
  throw refusal("merge_conflict", `${name} conflicts with ${into} in ${listOf(paths)}.`, `Nothing was changed. ${fix}`);
}

function notMergeable({ id, status, reverted, result }: Todo, from: string, into: string): Error {
  const hint = "See what can be merged with loopx review";
  if (reverted) return refusal("not_landed", `${label(id)} was reverted, so it has nothing to merge.`, hint);
  const hasLanded = result?.commit && !result.branch;
  if (hasLanded) return refusal("already_merged", `${into} has ${label(id)} already.`, hint);
  const why = result?.branch
    ? `its work is on ${result.branch}`
    : `it is ${status}${status === "done" ? ", and made no commit" : ""}`;
  return refusal("not_landed", `${label(id)} has not landed on ${from}: ${why}.`, hint);
}
