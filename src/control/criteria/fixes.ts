// What fails becomes todos.

import { type Criterion, criterionLabel } from "../../kernel/criteria.js";
import { restoreHome } from "../../kernel/privacy.js";
import { PERSON } from "../../kernel/state/model.js";
import { fenced, headline } from "../../kernel/text.js";
import type { Board } from "../board.js";
import { addToBoard } from "../todos/add.js";
import { versionOf } from "./progress.js";
import { CRITERIA } from "./records.js";

/** Returns the todos' ids. `note` is what a person said on asking for another round. */
export async function addFixes(board: Board, failed: Criterion[], note?: string): Promise<string[]> {
  const inputs = failed.map((criterion) => ({
    text: `Meet ${criterionLabel(criterion.id)}: ${headline(criterion.text, 300)}`,
    detail: detailOf(board, criterion, note),
    criteria: [criterion.id],
  }));
  const added = await addToBoard(board, inputs, { bySystem: true });
  await markAnswered(board, failed);
  return added.map(({ todo_id }) => todo_id);
}

export async function markAnswered(board: Board, failed: Criterion[]): Promise<void> {
  const { work } = await versionOf(board);
  for (const criterion of failed) await CRITERIA.put(board, criterion.id, { ...criterion, answered_at: work });
}

function detailOf(board: Board, { check, verdict, was_met }: Criterion, note: string | undefined): string {
  const tester = verdict?.by === PERSON ? "A person" : "An agent that did not write it";
  const found = check && verdict?.by !== PERSON ? "Its command failed" : `${tester} tried the product, and found`;
  return [
    `This criterion is not met${was_met ? " any more, though it was in an earlier round" : ""}. ${found}:`,
    fenced(verdict && restoreHome(verdict.evidence, board.paths.home)),
    note && `A person says: ${note}`,
    "Find the cause, and change the product so that the criterion holds as it is meant, and not only for this one example. If it holds already, report that with --no-change. If the criterion or its command is wrong, say so with loopx gate add: only a person can change it.",
  ]
    .filter(Boolean)
    .join("\n\n");
}
