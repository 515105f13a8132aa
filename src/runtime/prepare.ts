import { savedRef } from "../workspace/repository.js";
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
  worktree.note({ turn: { todo_id: todo.id, ref, merge: todo.merge } });
  const conflicts = saved ? await worktree.apply(saved) : todo.merge ? await worktree.merge(todo.merge) : [];
  // The saved work may have changed the lock file. If that fails to install, validation will say so.
  if (saved && conflicts.length === 0) await runSetup(turn, worktree);
  return { resumed: saved !== undefined, conflicts };
}

async function startingPoint({ todo, policy, land, station }: Turn, { branch }: LaneGit): Promise<string> {
  const { named, branches } = await station.session.read(async (board) => {
    const earlier = await board.todos({ ids: [todo.parent ?? [], todo.after].flat(), order: "age" });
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
