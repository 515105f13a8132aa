import { trailerBlock, withoutTrailers } from "../../kernel/history/commit.js";
import { redact } from "../../kernel/privacy.js";
import type { Report } from "../../kernel/state/model.js";
import { clip, oneLine, printable } from "../../kernel/text.js";
import type { ClaimedTodo } from "../../kernel/turn/claims.js";
import { wholeAccount } from "../../kernel/turn/whole-account.js";
import { kernelName } from "../../workspace/history/log.js";
import type { LaneContext } from "../types.js";

const SUBJECT_BYTES = 72;

/** The todo as the subject, the evidence as the body, and trailers that lead back to the board. */
export function commitMessage({ session, lane }: LaneContext, todo: ClaimedTodo, report: Report | undefined): string {
  const evidence = report && wholeAccount(report);
  const text = printable(todo.text).trim();
  const subject = clip(oneLine(text.split("\n")[0] ?? ""), SUBJECT_BYTES);
  const body = [subject !== text && clip(text, 2000), evidence && redact(printable(evidence), session.privatePaths)];
  const mark = { todo_id: todo.id, change: todo.claim.token, reverts: todo.reverts?.todo_id };
  const trailers = trailerBlock(kernelName(session), mark, {
    lane: lane.id,
    progress: report?.kind === "progress" || undefined,
  });
  return `${withoutTrailers([subject, ...body].filter(Boolean).join("\n\n"))}\n\n${trailers}\n`;
}
