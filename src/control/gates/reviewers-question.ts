import { ABOUT_THE_WORK } from "../../kernel/gates.js";
import { describeFlag, findingsOf } from "../../kernel/state/findings.js";
import type { Todo } from "../../kernel/state/model.js";
import { label, shortId } from "../../kernel/state/todo.js";
import { headline } from "../../kernel/text.js";
import { clipAccount, wholeAccount } from "../../kernel/turn/whole-account.js";

/**
 * The detail of a gate that a reviewer opens. Its question can be worded either way round, so a yes is not taken for an
 * approval of the work: either answer goes back to the reviewer.
 */
export function reviewersDetail(work: Todo, detail: string | undefined): string {
  const id = shortId(work.id);
  const about = [
    `${ABOUT_THE_WORK}${label(work.id)} ${headline(work.text, 200)}`,
    work.review && `${work.review.author} says: ${clipAccount(wholeAccount(work.review.report), 1000)}`,
    ...findingsOf(work).flags.map(describeFlag),
    `Its diff: loopx todo diff ${id}`,
    "Approve for yes or reject for no, and the reviewer goes on with your answer.",
    `Or give the verdict yourself: loopx todo review ${id} --approve, or --request-changes "…"`,
  ];
  return [detail, about.filter(Boolean).join("\n")].filter(Boolean).join("\n\n");
}
