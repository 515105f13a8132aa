import * as z from "zod/mini";
import { defineCapability } from "../contract.js";
import { chain, filled, publishMode } from "../workflow/shapes.js";

const watches = z.object({
  watches: z.array(
    z.object({
      todo_id: z.string(),
      check: z.string(),
      every_seconds: z.number(),
      state: z.enum(["not_run", "passing", "failing", "blocked"]),
      commit: z.nullable(z.string()),
      repairs: z.array(z.object({ todo_id: z.string(), first_bad_commit: z.nullable(z.string()), state: z.string() })),
    }),
  ),
});
export type Watches = z.output<typeof watches>;

export const selfRepair = defineCapability({
  id: "self_repair",
  description: "Watch a check on the integration branch, and propose a patch for each new failure",
  authority: "act",
  input: z.discriminatedUnion("action", [
    z.strictObject({
      action: z.literal("watch"),
      check: z.optional(filled),
      every: z.optional(filled),
      publish: z.optional(publishMode),
    }),
    z.strictObject({ action: z.literal("list") }),
  ]),
  output: z.union([chain, watches]),
  example: { input: { action: "list" }, output: { watches: [] } },
  async builtIn(input, { session, ...providers }) {
    const { listWatches, watch } = await import("./watch.js");
    return input.action === "watch" ? watch(session, input, providers) : listWatches(session);
  },
});
