import * as z from "zod/mini";
import { type Criterion, criterionLabel, parseCriterionId } from "../../kernel/criteria.js";
import { refusal } from "../../kernel/errors.js";
import type { Board } from "../board.js";
import { defineRecord } from "../records.js";

const optionalText = z.optional(z.string());

export const CRITERIA = defineRecord<Criterion>(
  "criterion",
  z.object({
    id: z.string(),
    text: z.string(),
    check: optionalText,
    proposed: z.optional(z.boolean()),
    draft: optionalText,
    baseline: z.optional(z.enum(["passed", "failed", "unknown"])),
    verdict: z.optional(
      z.object({
        met: z.boolean(),
        evidence: z.string(),
        by: z.string(),
        at: z.number(),
        commit: optionalText,
        work: z.number(),
        tip: optionalText,
        changed_scripts: z.optional(z.array(z.string())),
        repeat: z.optional(z.boolean()),
      }),
    ),
    was_met: z.optional(z.boolean()),
    answered_at: z.optional(z.number()),
  }),
);

/** Oldest first, drafts included. */
export async function allCriteria(board: Board): Promise<Criterion[]> {
  const numberOf = ({ id }: Criterion): number => Number(criterionLabel(id).slice(1));
  return [...(await CRITERIA.all(board)).values()].sort((a, b) => numberOf(a) - numberOf(b));
}

export async function approvedCriteria(board: Board): Promise<Criterion[]> {
  return (await allCriteria(board)).filter(({ draft }) => draft === undefined);
}

/** The criterion that a person or agent names, as `3`, `C3` or `criterion_3`. */
export async function criterionNamed(board: Board, name: string): Promise<Criterion> {
  const id = parseCriterionId(name);
  const criterion = await CRITERIA.get(board, id);
  if (criterion) return criterion;
  const message = `The goal ${board.goal.id} has no criterion ${criterionLabel(id)}.`;
  throw refusal("unknown_criterion", message, "See them all with loopx criterion list");
}
