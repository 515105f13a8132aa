import type { Session } from "../../control/session.js";
import { isLocal, type LaneRow, listLanes, requireLane, requireLocal } from "../../control/team/lanes.js";
import { TRAILERS } from "../../kernel/history/commit.js";
import { turnKind } from "../../kernel/turn/work.js";
import { checkoutRoot } from "../../system/checkout.js";
import { Repository } from "../../workspace/repository.js";
import { shownPatch } from "../../workspace/secret-files.js";
import { secretFilesOf, todoDiff } from "../../workspace/todo-diff.js";
import { Worktree } from "../../workspace/worktree.js";

interface LaneChange {
  patch: string;
  /** Whose work it is. While a lane prepares a turn, its files are still those of the turn before. */
  todoId?: string;
}

/** What a lane's running or latest turn has changed, as a patch. In a shared workspace, all that is uncommitted. */
export async function laneDiff(session: Session, laneId: string): Promise<string> {
  const lane = await session.read((board) => requireLane(board, laneId));
  requireLocal(lane, "loopx lane diff");
  return shown(session, lane, await changeIn(session, lane));
}

/** A todo's change: the edits so far of the lane that works on it here, or else what is saved or has landed. */
export async function currentDiff(session: Session, id: string): Promise<string> {
  const { todo, lanes } = await session.read(async (board) => ({
    todo: await board.todo(id),
    lanes: await listLanes(board),
  }));
  const lane = lanes.find((each) => each.lane_id === todo.claim?.agent && isLocal(each));
  const change = lane && turnKind(todo) === "agent" ? await changeIn(session, lane) : undefined;
  return lane && change?.patch && change.todoId === todo.id ? shown(session, lane, change) : todoDiff(session, id);
}

async function shown(session: Session, lane: LaneRow, { patch, todoId }: LaneChange): Promise<string> {
  const hidden = await session.read(async (board) => {
    const paths: string[] = [];
    for (const todo of await board.todos({ ids: [todoId, lane.todo_id].filter((id) => id !== undefined) })) {
      // A reviewer's worktree holds the work that it reviews.
      paths.push(...(await secretFilesOf(board, todo.reviews ? await board.todo(todo.reviews) : todo)));
    }
    return paths;
  });
  return shownPatch(patch, hidden);
}

async function changeIn(session: Session, lane: LaneRow): Promise<LaneChange> {
  const repository = Repository.required(session.project.root);
  if (!lane.worker.lands) return { patch: await repository.patch(["HEAD"]), todoId: lane.todo_id };
  const worktree = new Worktree(repository, checkoutRoot(lane.workspace) ?? lane.workspace);
  if (!worktree.exists) return { patch: "" };
  const { start, turn, left } = worktree.notes;
  if (!start) return { patch: "" };
  const head = await worktree.head();
  // Once its work is committed, the commit may have been rebased onto that of other lanes.
  const isCommitted =
    head !== start && (turn ? lane.state === "validating" || lane.state === "landing" : head === left);
  const patch = await worktree.diffFrom(isCommitted ? `${head}^` : start);
  if (turn || !head || head === start) return { patch, todoId: turn?.todo_id };
  const format = `--format=%(trailers:key=${TRAILERS.todo},valueonly,separator=%x2C)`;
  return { patch, todoId: await repository.git(["log", "-1", "--no-show-signature", format, head, "--"]) };
}
