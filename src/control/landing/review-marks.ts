import * as z from "zod/mini";
import type { Todo } from "../../kernel/state/model.js";
import { lastChangeAt } from "../../kernel/state/outcome.js";
import type { Board } from "../board.js";
import { defineRecord } from "../records.js";

/** By todo: which of its results a person has reviewed. A carry changes the commit, and not this. */
const MARKS = defineRecord("reviewed", z.object({ result_at: z.number() }));

/** Returns the test of whether a person has reviewed a todo's latest work. */
export async function reviewMarks(board: Board): Promise<(todo: Todo) => boolean> {
  const marks = await MARKS.all(board);
  return ({ id, result }) => result !== undefined && marks.get(id)?.result_at === lastChangeAt(result);
}

export async function setReviewMark(board: Board, { id, result }: Todo, reviewed: boolean): Promise<void> {
  if (reviewed && result) await MARKS.put(board, id, { result_at: lastChangeAt(result) });
  else await MARKS.remove(board, id);
}
