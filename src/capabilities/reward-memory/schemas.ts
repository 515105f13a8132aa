import * as z from "zod/mini";
import { lessonSchema } from "../../control/todos/lessons.js";
import { filled } from "../workflow/schemas.js";

export const recallInput = z.partial(
  z.strictObject({ query: filled, todo_id: filled, limit: z.int().check(z.gte(1)) }),
);
export type RecallInput = z.output<typeof recallInput>;

/** A lesson as callers see it. `at` is ISO 8601. `score` is set in a recall, where higher is more relevant. */
export const memory = z.extend(z.omit(lessonSchema, { gate_id: true }), {
  todo_id: z.nullable(z.string()),
  at: z.string(),
  score: z.optional(z.number()),
});
export type Memory = z.output<typeof memory>;
