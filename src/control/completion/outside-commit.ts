import { usesWorktrees } from "../../config/team.js";
import { isAgent } from "../../kernel/authority.js";
import { liftHolds } from "../../kernel/graph.js";
import type { Todo } from "../../kernel/state/model.js";
import { PERSON, SYSTEM } from "../../kernel/state/model.js";
import { checkedOutBranch, checkoutRoot, hasOwnRepository } from "../../system/checkout.js";
import { git, integrationBranch, isAncestor, resolveCommit, tryGit } from "../../system/git.js";
import type { Board } from "../board.js";
import type { Session } from "../session.js";
import { outsideWorkers } from "../team/agents.js";

/**
 * Lanes start from the integration branch, so what depends on work done elsewhere must wait for its commit to get there.
 * Returns the checkout's HEAD if that branch lacks it, and with `since` only one that is newer. `awaited` says whether
 * dependents wait from now on. An agent's do not, since it may take them itself; `awaitOutsideCommit` stops a lane.
 */
export async function outsideCommit(
  session: Session,
  todoId: string,
  { checkout = session.project.checkout, since }: { checkout?: string; since?: number } = {},
): Promise<{ commit: string; outside: true; awaited: boolean } | undefined> {
  const { base, waiters } = await session.read(async (board) => ({
    base: board.goal.policy.base,
    waiters: await board.todos({ waitingOn: todoId, limit: 1 }),
  }));
  const top = checkoutRoot(checkout);
  // Lanes merge the base before any new turn, so with no dependents git need not be asked about it.
  if (!top || (waiters.length === 0 && (since !== undefined || !base || checkedOutBranch(top) === base)))
    return undefined;
  const isLane = hasOwnRepository(top);
  const cwd = isLane ? session.project.root : checkout;
  const commit = await (isLane ? fetchHead(cwd, top) : resolveCommit(cwd, "HEAD"));
  const tip = await resolveCommit(cwd, `refs/heads/${integrationBranch(session.goalId)}`);
  const start = tip ?? (base && (await resolveCommit(cwd, `refs/heads/${base}`)));
  if (!commit || !start || (await isAncestor(cwd, commit, start))) return undefined;
  if (since !== undefined) {
    const seconds = Number(await git(cwd, ["log", "-1", "--no-show-signature", "--format=%ct", commit]));
    if (seconds < Math.floor(since / 1000)) return undefined;
  }
  const awaited = !isAgent(session.actor) && (tip !== undefined || (await lanesWillLand(session)));
  return { commit, outside: true, awaited };
}

/** A commit that was made in a lane can be merged only once the project's repository has it. */
async function fetchHead(cwd: string, lane: string): Promise<string | undefined> {
  const env = { GIT_NO_LAZY_FETCH: "1" };
  const head = /^(\w+)\tHEAD$/m.exec((await tryGit(cwd, ["ls-remote", lane, "HEAD"], { env })).stdout)?.[1];
  const flags = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc"];
  if (head) await tryGit(cwd, ["fetch", ...flags, lane, "HEAD"], { env });
  return head && resolveCommit(cwd, head);
}

/** Makes a todo wait for a predecessor's commit, unless a person has said to go on without it. Returns whether it waits. */
export async function awaitOutsideCommit(board: Board, todo: Todo, on: string, commit: string): Promise<boolean> {
  const lifted = await board.tx.events({ todoId: todo.id, types: ["hold_lifted"] });
  if (lifted.some((event) => event.type === "hold_lifted" && event.on === on && event.actor === PERSON)) return false;
  if (!board.goal.awaited_commits.some(({ todo_id }) => todo_id === on))
    await board.emit([{ type: "commit_awaited", todo_id: on, commit }], SYSTEM);
  await board.emit([{ type: "hold_added", todo_id: todo.id, on }], SYSTEM);
  return true;
}

export async function commitArrived(board: Board, todo_id: string): Promise<void> {
  if (!board.goal.awaited_commits.some((awaited) => awaited.todo_id === todo_id)) return;
  const freed = liftHolds(todo_id, await board.todos({ waitingOn: todo_id }));
  await board.emit([{ type: "commit_arrived", todo_id }, ...freed], SYSTEM);
}

/** An outside runner works in the checkout that has the commit, and may never make the branch. */
async function lanesWillLand(session: Session): Promise<boolean> {
  const team = await session.teamOrNone();
  const outsiders = await session.read((board) => outsideWorkers(board, team));
  return team.land === "branch" && usesWorktrees(team.lanes) && outsiders.length === 0;
}
