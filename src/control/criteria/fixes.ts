// What fails becomes todos.

import { type Criterion, criterionLabel } from "../../kernel/criteria.js";
import { holdsOnly } from "../../kernel/gates.js";
import { decideCancel } from "../../kernel/graph.js";
import { restoreHome } from "../../kernel/privacy.js";
import { PERSON, SYSTEM, type Todo } from "../../kernel/state/model.js";
import { isFinished } from "../../kernel/state/todo.js";
import { fenced, headline } from "../../kernel/text.js";
import type { Board } from "../board.js";
import { addToBoard } from "../todos/add.js";
import { servingTodos } from "./outcome.js";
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

/** Cancels the todo for a failure that no longer stands, unless an agent is at it or its work is about to land. */
export async function withdrawFixes(board: Board, criterionId: string): Promise<void> {
  for (const todo of await servingTodos(board)) {
    const isOwn = todo.created_by === SYSTEM && todo.criteria?.join() === criterionId;
    if (isOwn && !isFinished(todo) && !todo.claim && !todo.review) await cancelOwn(board, todo);
  }
}

/** Cancels a todo or gate that acceptance added, and the questions that were only about it. */
export async function cancelOwn(board: Board, todo: Todo): Promise<void> {
  const gates = (await board.todos({ ids: todo.waiting_on })).filter((other) => holdsOnly(other, todo.id));
  for (const each of [todo, ...gates])
    await board.emit(decideCancel(each, await board.todos({ waitingOn: each.id })), SYSTEM);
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
