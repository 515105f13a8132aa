import type { Session } from "../control/session.js";
import { git } from "../system/git.js";
import { integrationOf } from "./goal-branch.js";
import { Repository } from "./repository.js";

/** What a todo changed: all that its last landing brought, or else its commit, or else the work saved for a retry. */
export async function todoDiff(session: Session, id: string): Promise<string> {
  const { unlanded, landed } = await session.read(async (board) => {
    const { id: todoId, result, saved, review, status } = await board.todo(id);
    const [event] = await board.tx.events({ todoId, types: ["landing_recorded"], newestFirst: true, limit: 1 });
    const landing = event?.type === "landing_recorded" && event.landing.new === result?.commit && event.landing;
    return {
      unlanded: status === "done" ? undefined : (review?.ref ?? saved?.ref),
      landed: landing ? `${landing.old}..${landing.new}` : result?.commit && `${result.commit}^!`,
    };
  });
  if (!unlanded && !landed) return "";
  // These two also fetch what another host has made.
  const branch = integrationOf(session, Repository.required(session.project.root));
  const [tip, work] = [await branch.tip(), unlanded && (await branch.find(unlanded))];
  const range = unlanded ? `${tip ?? "HEAD"}...${work ?? unlanded}` : String(landed);
  return git(session.project.root, ["diff", "--no-color", "--no-ext-diff", "--find-renames", range, "--"]);
}
