import type { Session } from "../../control/session.js";
import { isLocal, isUp, type LaneRow, listLanes, requireLane, requireLocal } from "../../control/team/lanes.js";
import { TRAILERS } from "../../kernel/history/commit.js";
import { restoreHome } from "../../kernel/privacy.js";
import { turnKind } from "../../kernel/turn/work.js";
import { localOwners } from "../../runtime/recovery/lane-owner.js";
import { checkoutRoot } from "../../system/checkout.js";
import { Repository } from "../../workspace/repository.js";
import { shownPatch } from "../../workspace/secret-files.js";
import { secretFilesOf, todoDiff } from "../../workspace/todo-diff.js";
import { Worktree } from "../../workspace/worktree.js";

/** Where an agent's files are. */
export interface LaneFiles {
  /** Absent in a shared workspace. */
  worktree?: Worktree;
  todoId?: string;
  /** Its agent has stopped, and its work is being checked or landed. */
  isDelivering: boolean;
}

interface LaneChange {
  patch: string;
  /** Whose work it is. While a lane prepares a turn, its files are still those of the turn before. */
  todoId?: string;
}

/** What a lane's running or latest turn has changed, as a patch. In a shared workspace, all that is uncommitted. */
export async function laneDiff(session: Session, laneId: string): Promise<string> {
  const lane = await session.read((board) => requireLane(board, laneId));
  const files = filesOfLane(session, requireLocal(lane, "loopx lane diff"));
  return shown(session, files, await changeIn(session, files));
}

/** A todo's change: the edits so far of the lane that works on it here, or else what is saved or has landed. */
export async function currentDiff(session: Session, id: string): Promise<string> {
  const running = await runningWork(session, id);
  return running ? shown(session, running.files, running.change) : todoDiff(session, id);
}

/** The edits so far of the agent that works on a todo on this machine, if it has made any. */
export async function runningWork(
  session: Session,
  id: string,
): Promise<{ files: LaneFiles; change: LaneChange } | undefined> {
  const { todo, lanes, owners } = await session.read(async (board) => ({
    todo: await board.todo(id),
    lanes: await listLanes(board),
    owners: await localOwners(board),
  }));
  const { claim } = todo;
  if (!claim || turnKind(todo) !== "agent") return undefined;
  const lane = lanes.find((each) => each.lane_id === claim.agent && isLocal(each) && isUp(each));
  // `turn run-once` has a worktree, and no row among the lanes.
  const path = owners.find(({ agent }) => agent === claim.agent)?.workspace;
  if (!lane && !path) return undefined;
  const files = lane
    ? filesOfLane(session, lane)
    : {
        worktree: worktreeAt(session, restoreHome(path ?? "", session.privatePaths.home)),
        todoId: todo.id,
        isDelivering: claim.queue !== undefined,
      };
  const change = await changeIn(session, files);
  return change.patch && change.todoId === todo.id ? { files, change } : undefined;
}

export function filesOfLane(session: Session, { worker, workspace, todo_id, state }: LaneRow): LaneFiles {
  return {
    worktree: worker.lands ? worktreeAt(session, workspace) : undefined,
    todoId: todo_id,
    isDelivering: state === "validating" || state === "landing",
  };
}

function worktreeAt({ project }: Session, path: string): Worktree {
  return new Worktree(Repository.required(project.root), checkoutRoot(path) ?? path);
}

async function shown(session: Session, files: LaneFiles, { patch, todoId }: LaneChange): Promise<string> {
  const hidden = await session.read(async (board) => {
    const paths: string[] = [];
    for (const todo of await board.todos({ ids: [todoId, files.todoId].filter((id) => id !== undefined) })) {
      // A reviewer's worktree holds the work that it reviews.
      paths.push(...(await secretFilesOf(board, todo.reviews ? await board.todo(todo.reviews) : todo)));
    }
    return paths;
  });
  return shownPatch(patch, hidden);
}

async function changeIn(session: Session, { worktree, todoId, isDelivering }: LaneFiles): Promise<LaneChange> {
  const repository = Repository.required(session.project.root);
  if (!worktree) return { patch: await repository.patch(["HEAD"]), todoId };
  if (!worktree.exists) return { patch: "" };
  const { start, turn, left } = worktree.notes;
  if (!start) return { patch: "" };
  const head = await worktree.head();
  // Once its work is committed, the commit may have been rebased onto that of other lanes.
  const isCommitted = head !== start && (turn ? isDelivering : head === left);
  const patch = await worktree.diffFrom(isCommitted ? `${head}^` : start);
  if (turn || !head || head === start) return { patch, todoId: turn?.todo_id };
  const format = `--format=%(trailers:key=${TRAILERS.todo},valueonly,separator=%x2C)`;
  return { patch, todoId: await repository.git(["log", "-1", "--no-show-signature", format, head, "--"]) };
}
