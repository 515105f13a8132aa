import { describeFlag, describeProof, findingsOf } from "../../kernel/state/findings.js";
import { label, shortId } from "../../kernel/state/todo.js";
import { clip, fenced } from "../../kernel/text.js";
import { historyParts } from "./history.js";
import { DIFF_BYTES, type Parts, part, type Sources } from "./parts.js";
import { todoParts } from "./todo.js";

export async function reviewParts(sources: Sources): Promise<Parts> {
  const { board, todo, files } = sources;
  const reviewed = await board.todo(todo.reviews ?? todo.id);
  const id = shortId(reviewed.id);
  const diff = files.diffs?.reviewed;
  const findings = findingsOf(reviewed);
  const claim = reviewed.review && `${reviewed.review.author} says: ${reviewed.review.report.evidence}`;
  return [
    ...(await todoParts(sources)),
    ...(await historyParts(sources)),
    part(`The work to review: ${label(reviewed.id)}`, reviewed.text, reviewed.detail, claim),
    part(
      "What loopx found",
      `Proof: ${describeProof(findings)}.`,
      findings.flags.length > 0 &&
        `Look at each of these, and judge whether the todo calls for it:\n${findings.flags.map((flag) => `- ${describeFlag(flag)}`).join("\n")}`,
    ),
    part("Earlier notes on it", ...reviewed.notes.map(({ text }) => `- ${text}`)),
    part("Its diff", fenced(diff && clip(diff, DIFF_BYTES)), `All of it: git show ${reviewed.review?.ref}`),
    part(
      "How to report",
      `It has passed its checks. Change no file. Run exactly one of:
  loopx todo review ${id} --approve    (add --note "…" for what a person should still know)
  loopx todo review ${id} --request-changes "what must change, and why"`,
    ),
  ];
}
