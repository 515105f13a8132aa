import * as z from "zod/mini";
import { defineCapability } from "../contract.js";
import { chain, filled } from "../workflow/shapes.js";

/** How an experiment is run. What is left out comes from the question. */
const method = z.strictObject({
  /** Prints one number on its last line. */
  measure: z.optional(filled),
  /** Makes a variant, in place of a model. Both commands get its name as `$VARIANT`. */
  run: z.optional(filled),
  higher_is_better: z.optional(z.boolean()),
  write_scopes: z.optional(z.array(filled)),
});
export type MethodInput = z.output<typeof method>;

const result = z.object({
  todo_id: z.string(),
  variant: z.string(),
  state: z.enum(["measured", "pending", "failed"]),
  value: z.nullable(z.number()),
  branch: z.nullable(z.string()),
  /** Why it has no value. */
  reason: z.nullable(z.string()),
});
export type VariantResult = z.output<typeof result>;

const graph = z.object({
  nodes: z.array(
    z.object({
      id: z.string(),
      kind: z.enum(["question", "hypothesis", "experiment", "finding"]),
      text: z.string(),
      parent: z.nullable(z.string()),
      state: z.nullable(z.enum(["open", "supported", "refuted", "contested", "running", "finished"])),
      baseline: z.optional(result),
      higher_is_better: z.optional(z.boolean()),
      /** The best first. */
      results: z.optional(z.array(result)),
    }),
  ),
  edges: z.array(z.object({ from: z.string(), to: z.string(), kind: z.enum(["supports", "refutes"]) })),
  dead_ends: z.array(z.object({ id: z.string(), text: z.string() })),
});
export type Graph = z.output<typeof graph>;

const added = z.extend(chain, { id: z.string() });
export type Added = z.output<typeof added>;

export const explore = defineCapability({
  id: "explore",
  description: "Keep questions, hypotheses, measured experiments and findings as a graph",
  authority: "act",
  input: z.discriminatedUnion("action", [
    z.extend(method, {
      action: z.literal("add"),
      text: filled,
      under: z.optional(filled),
      investigate: z.optional(z.boolean()),
    }),
    z.extend(method, {
      action: z.literal("experiment"),
      of: filled,
      variants: z.optional(z.array(filled)),
      baseline: z.optional(z.boolean()),
    }),
    z.strictObject({
      action: z.literal("finding"),
      text: filled,
      supports: z.optional(z.array(filled)),
      refutes: z.optional(z.array(filled)),
    }),
    z.strictObject({ action: z.literal("summary"), id: z.optional(filled) }),
  ]),
  output: z.union([added, graph]),
  example: {
    input: { action: "add", text: "What makes the parser slow?" },
    output: { id: "q1", added: true, todos: [], advice: [] },
  },
  async builtIn(input, { session, signal }) {
    if (input.action === "summary") return (await import("./graph.js")).summary(session, input.id);
    if (input.action === "experiment") return (await import("./experiment.js")).addExperiment(session, input, signal);
    const { addFinding, addIdea } = await import("./ideas.js");
    return input.action === "add" ? addIdea(session, input) : addFinding(session, input);
  },
});
