// The criteria that a todo serves.

import type { Board } from "../../control/board.js";
import { servingTodos } from "../../control/criteria/outcome.js";
import { approvedCriteria } from "../../control/criteria/records.js";
import { criterionLabel } from "../../kernel/criteria.js";
import { restoreHome } from "../../kernel/privacy.js";
import type { Todo } from "../../kernel/state/model.js";
import { label } from "../../kernel/state/todo.js";
import { clip, headline, oneLine } from "../../kernel/text.js";
import { part } from "./parts.js";

const BYTES = { text: 1000, command: 2000, evidence: 1500 };

const TRIES_SHOWN = 3;

export async function servedPart(board: Board, todo: Todo): Promise<string | undefined> {
  const { criteria: ids = [], detail = "" } = todo;
  const served = ids.length > 0 ? (await approvedCriteria(board)).filter(({ id }) => ids.includes(id)) : [];
  const hasFailed = served.some(({ verdict }) => verdict?.met === false);
  const done = hasFailed ? (await servingTodos(board)).filter(({ status }) => status === "done") : [];
  const entries = served.map(({ id, text, check, verdict }) => {
    const tried = verdict?.met === false ? done.filter(({ criteria }) => criteria?.includes(id)) : [];
    // A todo that acceptance adds has the evidence in its detail.
    const isNews = verdict?.met === false && !detail.includes(verdict.evidence.slice(0, 200));
    return [
      `- ${criterionLabel(id)} ${clip(oneLine(text), BYTES.text)}`,
      check === undefined
        ? "An agent that has not seen your work will try this in the product."
        : `It is met when this passes: ${clip(restoreHome(check, board.paths.home), BYTES.command)}`,
      isNews && `It failed last time: ${clip(verdict.evidence, BYTES.evidence)}`,
      ...tried
        .slice(0, TRIES_SHOWN)
        .map(
          (each) =>
            `Done for it already, and not enough: ${label(each.id)} ${headline(each.text, 80)}. ${accountOf(each)}`,
        ),
    ]
      .filter(Boolean)
      .join("\n")
      .replaceAll("\n", "\n  ");
  });
  return part(
    "The criteria that it serves",
    entries.length > 0 &&
      `These are judged on the whole product once every todo is done, so one may need other todos too. Only a person can change them.\n${entries.join("\n")}`,
  );
}

function accountOf({ evidence = "", result }: Todo): string {
  return `${result?.commit ? `Commit ${result.commit.slice(0, 7)}` : "No commit"}: ${headline(evidence, 400)}`;
}
