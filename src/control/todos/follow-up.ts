import { redact } from "../../kernel/privacy.js";
import { PERSON, type Todo, type TodoSpec } from "../../kernel/state/model.js";
import { withoutUndefined } from "../../kernel/state/patch.js";
import { identityOf, isFinished, todoId } from "../../kernel/state/todo.js";
import type { Board } from "../board.js";
import { specFrom } from "./input.js";
import { putOnBoard } from "./put.js";

/** Whether a todo's work is over, so that only a new todo can change it. A monitor's is, between its runs. */
export function isDelivered({ kind, status, result, claim, review, saved, reverted }: Todo): boolean {
  const isBetweenRuns = kind === "monitor" && result !== undefined && !claim && !review && !saved;
  return !reverted && (status === "done" || isBetweenRuns);
}

/** Adds a todo that amends another's work, once that is finished. The same words about the same lines are added once. */
export async function putFollowUp(
  board: Board,
  first: Todo,
  words: { text: string; detail?: string },
): Promise<{ todo_id: string; added: boolean }> {
  const asked = specFrom({ text: words.text });
  const spec: TodoSpec = {
    ...asked,
    ...withoutUndefined(inherited(first)),
    id: todoId(board.goal.counters.todo + 1),
    text: redact(asked.text, board.paths),
    detail: words.detail && redact(words.detail, board.paths),
    priority: asked.text === words.text.trim() ? first.priority : asked.priority,
    follows: first.id,
    parent: first.id,
    after: first.kind === "monitor" ? [] : [first.id],
  };
  const same = (await board.todos({ identities: [identityOf(spec)] })).find(
    (todo) => !isFinished(todo) && todo.follows === first.id && todo.detail === spec.detail,
  );
  if (!same) await putOnBoard(board, [spec], { by: PERSON });
  return { todo_id: (same ?? spec).id, added: !same };
}

/** Not the write scope, which was drawn for another request. */
function inherited({
  result,
  run,
  land,
  for_role,
  required_capabilities,
  validate,
  expect_fail,
}: Todo): Partial<TodoSpec> {
  const ownBranch = result?.pull_request ? "pr" : "off";
  return {
    // A lane that lands on the integration branch would start without work that is on a branch of its own.
    land: land ?? (result?.branch ? ownBranch : undefined),
    validate,
    expect_fail,
    // A command's role may be that of a shell lane, which cannot read comments.
    ...(run === undefined && { for_role, required_capabilities }),
  };
}
