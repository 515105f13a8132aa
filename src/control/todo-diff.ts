import { git, integrationBranch } from "../system/git.js";
import type { Session } from "./session.js";

/** What a todo changed: all that its last landing brought, or else its commit, or else the work saved for a retry. */
export async function todoDiff(session: Session, id: string): Promise<string> {
  const range = await session.read(async (board) => {
    const { id: todoId, result, saved, review, status } = await board.todo(id);
    const unlanded = status === "done" ? undefined : (review?.ref ?? saved?.ref);
    if (unlanded) return `refs/heads/${integrationBranch(board.goal.id)}...${unlanded}`;
    const [event] = await board.tx.events({ todoId, types: ["landing_recorded"], newestFirst: true, limit: 1 });
    const landing = event?.type === "landing_recorded" && event.landing.new === result?.commit && event.landing;
    return landing ? `${landing.old}..${landing.new}` : result?.commit && `${result.commit}^!`;
  });
  return range ? git(session.project.root, ["diff", "--no-color", "--no-ext-diff", "--find-renames", range, "--"]) : "";
}
