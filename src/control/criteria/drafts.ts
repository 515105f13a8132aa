// The criteria of a plan that is not approved yet.

import * as z from "zod/mini";
import { type Criterion, criterionId } from "../../kernel/criteria.js";
import type { Board } from "../board.js";
import { defineRecord } from "../records.js";
import { allCriteria, CRITERIA } from "./records.js";

const COUNTER = "criterion_counter";
const counter = defineRecord(COUNTER, z.object({ last: z.number() }));

export async function newCriterionId(board: Board): Promise<string> {
  const last = ((await counter.get(board, COUNTER))?.last ?? 0) + 1;
  await counter.put(board, COUNTER, { last });
  return criterionId(last);
}

/** Makes a plan's drafts count. Their commands stay proposals unless a person has seen them. */
export async function approveDrafts(board: Board, planId: string, { byPerson }: { byPerson: boolean }): Promise<void> {
  for (const { draft: _, ...criterion } of await draftsOf(board, planId))
    await CRITERIA.put(board, criterion.id, byPerson ? { ...criterion, proposed: undefined } : criterion);
}

/** The latest numbers are given out again, so that a second draft does not start at C6. */
export async function dropDrafts(board: Board, planId: string): Promise<void> {
  const dropped = (await draftsOf(board, planId)).map(({ id }) => id);
  if (dropped.length === 0) return;
  for (const id of dropped) await CRITERIA.remove(board, id);
  let last = (await counter.get(board, COUNTER))?.last ?? 0;
  while (dropped.includes(criterionId(last))) last--;
  await counter.put(board, COUNTER, { last });
}

export async function draftsOf(board: Board, planId: string): Promise<Criterion[]> {
  return (await allCriteria(board)).filter(({ draft }) => draft === planId);
}
