import { freeDependents } from "../control/accept.js";
import type { Session } from "../control/session.js";
import { endTurn } from "../control/turn-end.js";
import { isClaimed } from "../kernel/claims.js";
import { SYSTEM } from "../kernel/model.js";
import { isFinished } from "../kernel/todo.js";
import { integrationBranch, tryGit } from "../system/git.js";
import { kernelName, TRAILERS } from "./commit-message.js";

/** After a restore, the branch is ahead of the board. This closes what it has finished, so that none lands twice. */
export async function closeLandedTodos(session: Session): Promise<{ todo_id: string; commit: string }[]> {
  const fields = Object.values(TRAILERS).map((key) => `%(trailers:key=${key},valueonly,separator=%x2C)`);
  const branch = `refs/heads/${integrationBranch(session.goalId)}`;
  const args = ["log", "--first-parent", "--no-show-signature", `--format=%H %ct ${fields.join(" ")}`, branch, "--"];
  const log = await tryGit(session.project.root, args).catch(() => undefined);
  const latest = new Map<string, { commit: string; at: number; lane: string; isProgress: boolean }>();
  for (const line of log?.ok ? log.stdout.split("\n") : []) {
    const [commit = "", seconds, kernel, todoId = "", lane = "", progress] = line.split(" ");
    if (kernel === kernelName(session) && !latest.has(todoId))
      latest.set(todoId, { commit, at: Number(seconds) * 1000, lane, isProgress: Boolean(progress) });
  }
  return session.write(async (board) => {
    const closed: { todo_id: string; commit: string }[] = [];
    for (const [todo_id, { commit, at, lane, isProgress }] of [...latest].reverse()) {
      const todo = await board.findTodo(todo_id);
      if (!todo || isFinished(todo) || isProgress || todo.cadence_seconds || todo.result?.commit === commit) continue;
      // An earlier restore may have freed this id for another todo. git keeps whole seconds.
      if (at + 1000 < todo.created_at) continue;
      if (isClaimed(todo)) await endTurn(board, todo, { ending: "stopped", reason: "It has landed." }, SYSTEM);
      const evidence = `It landed at ${commit.slice(0, 7)}, after the restored backup was made.`;
      const result = { by: lane, at, commit, successors: [] };
      await board.emit([{ type: "work_accepted", todo_id, evidence, result, landed: true }], SYSTEM);
      await board.emit([{ type: "todo_completed", todo_id }], SYSTEM);
      await freeDependents(board, todo_id);
      closed.push({ todo_id, commit });
    }
    return closed;
  });
}
