import * as z from "zod/mini";
import type { Todo } from "../../kernel/state/model.js";
import { lastChangeAt } from "../../kernel/state/outcome.js";
import type { Board } from "../board.js";
import { defineRecord } from "../records.js";

/** By todo: which of its results a person has reviewed. A carry changes the commit, and not this. A revert is marked apart. */
const MARKS = defineRecord("reviewed", z.object({ result_at: z.number(), revert: z.optional(z.boolean()) }));

/** Returns the test of whether a person has reviewed a todo's latest work, or else its revert. */
export async function reviewMarks(board: Board): Promise<(todo: Todo, isRevert?: boolean) => boolean> {
  const marks = await MARKS.all(board);
  return ({ id, result, reverted }, isRevert = false) => {
    const { result_at, revert = false } = marks.get(id) ?? {};
    return (
      result !== undefined && result_at === lastChangeAt(result) && revert === (isRevert || reverted !== undefined)
    );
  };
}

export async function setReviewMark(
  board: Board,
  { id, result, reverted }: Todo,
  reviewed: boolean,
  isRevert: boolean,
): Promise<void> {
  if (reviewed && result)
    await MARKS.put(board, id, { result_at: lastChangeAt(result), revert: isRevert || reverted !== undefined });
  else await MARKS.remove(board, id);
}
