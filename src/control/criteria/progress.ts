// Where a goal's acceptance stands, apart from the criteria themselves.

import * as z from "zod/mini";
import type { Version } from "../../kernel/criteria.js";
import type { Todo } from "../../kernel/state/model.js";
import type { Completion } from "../../kernel/turn/completion.js";
import type { Board } from "../board.js";
import { defineRecord } from "../records.js";
import { CRITERIA } from "./records.js";

const schema = z.object({
  /** Rises with each change to the product. A verdict is about one value of it. */
  work: z.number(),
  idle_rounds: z.number(),
  /** The agents that have changed the product. */
  authors: z.array(z.string()),
  /** The latest acceptance todo, and a hash of the product and the criteria that it was to judge. */
  asked: z.optional(z.object({ todo_id: z.string(), about: z.string() })),
  /** Those hashes for the todos that a person has cancelled, which are not added again. */
  skipped: z.optional(z.array(z.string())),
  /** The gate that asks whether to go on. */
  stop_gate: z.optional(z.string()),
  /** The gate that asks about an agent's commands, and the criteria whose commands it shows. */
  command_gate: z.optional(z.object({ id: z.string(), criteria: z.array(z.string()) })),
});
export type Progress = z.output<typeof schema>;

const KEY = "acceptance";
const PROGRESS = defineRecord(KEY, schema);

export async function progressOf(board: Board): Promise<Progress> {
  return (await PROGRESS.get(board, KEY)) ?? { work: 0, idle_rounds: 0, authors: [] };
}

export async function changeProgress(board: Board, changes: Partial<Progress>): Promise<void> {
  const before = await progressOf(board);
  const after = { ...before, ...changes };
  if (JSON.stringify(after) !== JSON.stringify(before)) await PROGRESS.put(board, KEY, after);
}

export async function versionOf(board: Board): Promise<Version> {
  return { work: (await progressOf(board)).work, tip: board.goal.tip };
}

/** Makes the verdicts so far out of date. */
export async function noteNewWork(board: Board, author?: string): Promise<void> {
  if ((await CRITERIA.all(board)).size === 0) return;
  const { work, authors } = await progressOf(board);
  await changeProgress(board, { work: work + 1, authors: [...new Set([...authors, ...(author ? [author] : [])])] });
}

/** A todo for a criterion counts even if it changed nothing: its agent disputes the verdict, and a new one settles that. */
export async function noteAccepted(board: Board, todo: Todo, { report, delivery }: Completion): Promise<void> {
  if (delivery.to === "review" || delivery.to === "queue") return;
  if (todo.kind !== "task" && todo.kind !== "monitor") return;
  const changed = delivery.to === "landed" || (delivery.to === "in_place" && !report.no_change && !todo.origin?.step);
  if (changed) await noteNewWork(board, todo.review?.author ?? todo.claim?.agent);
  else if (todo.kind === "task" && todo.criteria?.length) await noteNewWork(board);
}
