// Finished work that could not be pushed, or that met a red tip, needs no agent again: only another try.
import * as z from "zod/mini";
import type { Report, Todo, TodoSpec } from "../../kernel/state/model.js";
import type { ClaimedTodo } from "../../kernel/turn/claims.js";
import { shortHash } from "../../system/ids.js";
import type { Board } from "../board.js";
import { defineRecord } from "../records.js";

/** By todo. `request` is a hash of what was asked: an edit or a note since then is for an agent to act on. */
const FINISHED = defineRecord(
  "unpublished",
  z.object({
    ref: z.string(),
    report: z.object({
      kind: z.enum(["done", "progress"]),
      evidence: z.string(),
      earlier: z.optional(z.string()),
      no_change: z.optional(z.string()),
      changes_checks: z.optional(z.string()),
      last_message: z.optional(z.string()),
    }),
    /** What stopped it. Format 1 stored only failed pushes, with no cause. */
    cause: z.optional(z.enum(["push", "red_tip"])),
    // These are copies of `todo_staged` events.
    staged: z.array(z.custom<TodoSpec>()),
    request: z.string(),
  }),
);

type Cause = "push" | "red_tip";

export async function noteFinished(
  board: Board,
  turn: ClaimedTodo,
  work: { ref: string; report: Report; cause: Cause },
): Promise<void> {
  const todo = await board.stillClaimed(turn);
  if (!todo.claim.outdated)
    await FINISHED.put(board, todo.id, { ...work, staged: todo.claim.staged, request: requestOf(todo) });
}

/** For a new todo whose saved work has passed before. If that applies with no conflict, it is only checked again. */
export async function noteFinishedEarlier(board: Board, todo: Todo, report: Report): Promise<void> {
  if (todo.saved)
    await FINISHED.put(board, todo.id, {
      ref: todo.saved.ref,
      report,
      cause: "red_tip",
      staged: [],
      request: requestOf(todo),
    });
}

/** If the todo's saved work is such work: stages its successors again, and returns its report. */
export async function resumeFinished(board: Board, turn: ClaimedTodo, cause: Cause): Promise<Report | undefined> {
  const todo = await board.stillClaimed(turn);
  const noted = await FINISHED.get(board, todo.id);
  if (!noted || (noted.cause ?? "push") !== cause || noted.ref !== todo.saved?.ref || noted.request !== requestOf(todo))
    return undefined;
  await board.emit(noted.staged.map((spec) => ({ type: "todo_staged", todo_id: todo.id, spec })));
  return noted.report;
}

function requestOf({ text, detail, run, notes }: Todo): string {
  return shortHash(JSON.stringify([text, detail, run, notes.at(-1)]));
}
