import { predecessorsOf } from "../kernel/todo.js";
import { reflogSize } from "../workspace/borrowed-branch.js";
import type { IntegrationBranch } from "../workspace/integration.js";
import { savedRef } from "../workspace/repository.js";
import { keepLostLandings } from "./lost-landings.js";
import type { Scene } from "./prompt.js";
import { requirePublishable } from "./publish.js";
import { rescueWork } from "./saved-work.js";
import { copyFiles, runSetup } from "./setup.js";
import type { LaneGit } from "./station.js";
import { type Turn, TurnOver } from "./turn-state.js";
import { redTip, requireGreenStart } from "./validate.js";

/** Makes the worktree a clean checkout of the commit that the turn starts from, saving whatever it held. */
export async function checkOut(turn: Turn, git: LaneGit, at?: string): Promise<string> {
  const { worktree } = git;
  const { session, lane, log } = turn.station;
  if (turn.land === "pr" && !turn.todo.reviews) await requirePublishable(session);
  const lost = (await git.branch.tip()) ? undefined : await keepLostLandings(session, worktree.repository);
  if (lost) log.say("notice", lost);
  const start = at ?? (await startingPoint(turn, git));
  if (turn.todo.merge) await git.branch.find(turn.todo.merge);
  await worktree.ensure(async () => start);
  const rescued = await rescueWork(worktree, session.goalId, lane.id);
  if (rescued) log.say("notice", `The worktree held edits. They are kept at ${rescued.ref}`);
  if ((await worktree.head()) === start) await worktree.updateSubmodules();
  else await worktree.resetTo(start);
  worktree.note({ start, left: start });
  turn.start = start;
  await copyFiles(turn, worktree);
  return start;
}

/** Readies the worktree for the agent: installed, shown to pass, and holding the last attempt's work. */
export async function setScene(turn: Turn, git: LaneGit, start: string): Promise<Scene> {
  const { worktree } = git;
  const { todo, station } = turn;
  const setup = await runSetup(turn, worktree);
  if (setup) await worktree.resetTo(start);
  if (setup?.passed === false && !todo.repair && !todo.merge) {
    if (todo.reviews) throw new TurnOver("setback", "Setup failed.", { output: setup.output_tail });
    throw await redTip(turn, start, setup);
  }
  const isModel = todo.run === undefined;
  if (isModel && !todo.reviews) await requireGreenStart(turn, worktree, start);

  const saved = isModel && todo.saved && !todo.reviews ? await git.branch.find(todo.saved.ref) : undefined;
  const ref = savedRef(station.session.goalId, todo.id, todo.claim.token);
  worktree.note({ turn: { todo_id: todo.id, ref, merge: todo.merge, logged: reflogSize(worktree) } });
  let conflicts: string[] = [];
  if (saved) conflicts = await worktree.apply(saved);
  else if (todo.merge) conflicts = await worktree.merge(todo.merge);
  // The saved work may have changed the lock file. If that fails to install, validation will say so.
  if (saved && conflicts.length === 0) await runSetup(turn, worktree);
  return { resumed: saved !== undefined, conflicts };
}

/** Whether a todo with its own base has gone over to the integration branch: in part, or to settle a conflict there. */
async function hasLeftBase({ todo, land }: Turn, branch: IntegrationBranch): Promise<boolean> {
  if (land !== "branch" || todo.base === undefined) return false;
  if (todo.result?.commit && todo.kind !== "monitor") return true;
  const saved = todo.saved && todo.setbacks > 0 && todo.run === undefined && (await branch.find(todo.saved.ref));
  return saved ? branch.contains(`${saved}^`) : false;
}

async function startingPoint(turn: Turn, { branch }: LaneGit): Promise<string> {
  const { todo, policy, land, station } = turn;
  if (await hasLeftBase(turn, branch)) return branch.ensure(policy.base);
  const { named, branches } = await station.session.read(async (board) => {
    const earlier = await board.todos({ ids: predecessorsOf(todo), order: "age" });
    return {
      named: todo.reviews ? (await board.todo(todo.reviews)).review?.ref : todo.base,
      branches: [...earlier, todo].flatMap(({ result }) => result?.branch ?? []),
    };
  });
  // A todo that has made progress on its own branch goes on from there.
  // So does a workflow's chain, whose base is only where it begins.
  const own = todo.origin ? branches.at(-1) : todo.result?.branch;
  const ref = land === "branch" || todo.reviews ? named : (own ?? named ?? branches.at(-1));
  if (ref === undefined) return land === "branch" ? branch.ensure(policy.base) : branch.baseCommit(policy.base);
  const commit = await branch.find(ref);
  if (commit) return commit;
  throw new TurnOver("setback", `It starts from ${ref}, which this repository does not have.`);
}
