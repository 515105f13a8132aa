import { isLocal, isUp, listLanes } from "../control/lanes.js";
import { type Moved, moveState } from "../control/move-state.js";
import { SQLITE } from "../control/open-store.js";
import { actorOf, openSession, type Session, type SessionOptions } from "../control/session.js";
import { requirePerson } from "../kernel/authority.js";
import { hasCode, refusal } from "../kernel/errors.js";
import { isAncestor, resolveCommit } from "../system/git.js";
import { integrationOf } from "../workspace/goal-branch.js";
import type { Remote } from "../workspace/remote.js";
import { Repository } from "../workspace/repository.js";

/** Refuses a clone whose work could not meet that of the other hosts. Gives what a person should know. */
export async function checkRemote(session: Session, repository: Repository): Promise<string[]> {
  if (!session.store.shared) return [];
  const branch = integrationOf(session, repository);
  const { remote, name } = branch;
  const { goal, lanes } = await session.read(async (board) => ({ goal: board.goal, lanes: await listLanes(board) }));
  if (!remote) {
    const other = lanes.find((lane) => !isLocal(lane) && isUp(lane) && lane.worker.lands);
    const hint = "Add the one that the other hosts use as origin, or name it with git config loopx.remote NAME";
    if (other)
      throw refusal("no_remote", `Lanes run on ${other.host}, and this clone has no git remote to meet them at.`, hint);
    return ["This clone has no git remote, so its work lands here only, and no other host can join."];
  }

  const warnings: string[] = [];
  const tip = await branch.tip();
  const push = `git push ${remote.name} ${name}`;
  if (goal.tip && !tip && !(await remote.has(goal.tip))) {
    const hint = `Run ${push} on the machine that has it. To start afresh, push any commit to that branch.`;
    throw refusal("branch_missing", `Work has landed on ${name}, but ${remote.name} has no such branch.`, hint);
  }
  if (!session.dryRun) await pushLocalWork(session, repository, remote);
  if (goal.tip && tip && !(await branch.contains(goal.tip)))
    warnings.push(`${name} on ${remote.name} lacks the last landing, ${goal.tip.slice(0, 7)}. To mend that: ${push}`);
  const { base } = goal.policy;
  const [here, there] = base ? [await repository.branchTip(base), await branch.baseTip(base)] : [];
  if (here && !(there && (await isAncestor(repository.top, here, there))))
    warnings.push(`Lanes follow ${base} on ${remote.name}, which lacks commits that this clone has.`);
  return warnings;
}

/** A board that has come from SQLite has work that only this clone holds. */
async function pushLocalWork(session: Session, repository: Repository, remote: Remote): Promise<void> {
  const branch = integrationOf(session, repository);
  const [tip, { tip: landed }] = [await branch.tip(), await session.read(async (board) => board.goal)];
  if (tip && landed && tip !== landed && (await isAncestor(repository.top, tip, landed)))
    await branch.move(tip, landed);
  const refs = await unlandedRefs(session);
  const there = refs.length > 0 ? await remote.read(refs) : undefined;
  for (const ref of refs)
    if (!there?.has(ref) && (await resolveCommit(repository.top, ref))) await branch.share(ref, ref);
}

/** Moves the kernel. A board on SQLite looks at no remote, so what the other hosts have landed or saved comes too. */
export async function moveBoard(options: SessionOptions, to: string): Promise<Moved> {
  requirePerson(actorOf(options, options.env ?? process.env), "move the state");
  if (to === SQLITE && !options.dryRun) {
    await fetchSharedWork(options).catch((error: unknown) => {
      // The move was cut short, and has fetched already.
      if (!hasCode(error, "store_moved")) throw error;
    });
  }
  return moveState(options, to);
}

async function fetchSharedWork(options: SessionOptions): Promise<void> {
  const any = await openSession(options, { anyGoal: true });
  try {
    const repository = Repository.around(any.project.root);
    if (!repository || !any.store.shared) return;
    for (const goalId of await any.store.goalIds()) {
      const session = any.with({ goalId });
      const branch = integrationOf(session, repository);
      const tip = await branch.tip();
      if (tip && !(await isAncestor(session.project.root, tip, `refs/heads/${branch.name}`))) {
        const hint = `Switch away from it if it is checked out, and run: git branch -f ${branch.name} ${tip}`;
        throw refusal("branch_behind", `${branch.name} in this clone cannot follow what has landed.`, hint);
      }
      for (const ref of await unlandedRefs(session)) await branch.find(ref);
    }
  } finally {
    await any.close();
  }
}

async function unlandedRefs(session: Session): Promise<string[]> {
  const todos = await session.read((board) =>
    board.todos({ columns: ["ready", "claimed", "waiting", "blocked", "deferred"] }),
  );
  return todos.flatMap(({ saved }) => saved?.ref ?? []);
}
