import { historyOf } from "../../control/retries/history.js";
import { restoreHome } from "../../kernel/privacy.js";
import { describeFlag, describeProof, findingsOf } from "../../kernel/state/findings.js";
import type { Todo } from "../../kernel/state/model.js";
import { label, shortId } from "../../kernel/state/todo.js";
import { clip, fenced } from "../../kernel/text.js";
import { checksFor } from "../../kernel/turn/checks.js";
import { isVerdictNote, lastReviewed, type Try } from "../../kernel/turn/tries.js";
import { wholeAccount } from "../../kernel/turn/whole-account.js";
import { describeNote, historyParts } from "./history.js";
import { DIFF_BYTES, type Parts, part, type Sources } from "./parts.js";
import { servedPart } from "./served.js";
import { besidePart } from "./team.js";
import { todoParts } from "./todo.js";

const CHECKED_OUT =
  "The change is checked out in the current folder, as the commit HEAD. Read the code around it, and run what you need to.";

export async function reviewParts(sources: Sources): Promise<Parts> {
  const { board, todo, files, context } = sources;
  const reviewed = await board.todo(todo.reviews ?? todo.id);
  const id = shortId(reviewed.id);
  const diff = files.diffs?.reviewed;
  const findings = findingsOf(reviewed);
  const checks = checksFor(board.goal.policy, reviewed).map(
    ({ command, mustFail }) => `${mustFail ? "! " : ""}${restoreHome(command, board.paths.home)}`,
  );
  const claim = reviewed.review && `${reviewed.review.author} says: ${wholeAccount(reviewed.review.report)}`;
  const isCheckedOut = context.lane.workspace === "worktree";
  const before = lastReviewed(await historyOf(board, reviewed));
  // The answer to this review's own question is among its notes.
  const notes = reviewed.notes.filter(({ text }) => !todo.notes.some((own) => own.text === text));
  const since = before?.turn.ended_at ?? Infinity;
  const raised = notes.filter(({ at }) => at >= since);
  return [
    ...(await todoParts(sources)),
    ...(await historyParts(sources)),
    part(`The work to review: ${label(reviewed.id)}`, reviewed.text, reviewed.detail, claim),
    await servedPart(board, reviewed),
    await besidePart(board, reviewed),
    part(
      "What loopx found",
      checks.length > 0 ? `It has passed: ${checks.join("; ")}` : "No check is set, so none has run.",
      `Proof: ${describeProof(findings)}.`,
      findings.flags.length > 0 &&
        `Look at each of these, and judge whether the todo calls for it:\n${findings.flags.map((flag) => `- ${describeFlag(flag)}`).join("\n")}`,
    ),
    part(
      "Earlier notes on it",
      ...notes.filter(({ at, text }) => at < since && !isVerdictNote(text)).map(describeNote),
    ),
    before && lastReviewPart(before, raised, files.diffs?.sinceReview),
    part(
      "Its diff",
      isCheckedOut ? CHECKED_OUT : "The change is not in the current folder.",
      fenced(diff && clip(diff, DIFF_BYTES)),
      `All of it: git show ${isCheckedOut ? "HEAD" : reviewed.review?.ref}`,
    ),
    part(
      "How to report",
      `Change no file. Run exactly one of:
  loopx todo review ${id} --approve    (add --note "…" for a minor point, which a person and later todos will see)
  loopx todo review ${id} --request-changes "what must change, and why"
  loopx gate add "the question"    (when only a person can decide; then stop, and you will get the answer)`,
    ),
  ];
}

function lastReviewPart({ verdict }: Try, raised: Todo["notes"], diff: string | undefined): string | undefined {
  const task =
    verdict === "approved"
      ? "An earlier version was approved, but could not land. Review what has changed since."
      : "An earlier version was sent back. Check that each point is dealt with, and review what has changed since. Raise a new point on the rest only if it is a real fault.";
  const shown = diff && fenced(clip(diff, DIFF_BYTES));
  return part(
    "Since the last review",
    task,
    ...raised.map(describeNote),
    diff === "" && "Its author has changed nothing since.",
    shown && `What its author has changed since, without the work that others have landed:\n${shown}`,
    /^-<{7} /m.test(diff ?? "") && "Conflict markers on removed lines show how a conflict with that work was resolved.",
  );
}
