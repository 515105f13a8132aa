import * as z from "zod/mini";
import { defineCapability } from "../contract.js";
import { chain, filled } from "../workflow/shapes.js";

const words = z.optional(z.int().check(z.gte(1)));

const newItem = z.strictObject({
  title: filled,
  brief: z.optional(filled),
  /** Files, or web addresses. The draft must cite each. */
  sources: z.optional(z.array(filled)),
  sections: z.optional(z.array(filled)),
  min_words: words,
  max_words: words,
  /** Words that the draft must not hold. */
  private: z.optional(z.array(filled)),
  /** Where the provider puts it: for the built-in one, a path within the project. */
  to: z.optional(filled),
  provider_id: z.optional(filled),
});
export type NewItem = z.output<typeof newItem>;

const item = z.object({
  id: z.string(),
  title: z.string(),
  stage: z.enum(["draft", "review", "approval", "approved", "published", "rejected", "blocked", "cancelled"]),
  /** The todo or gate that it is at. */
  todo_id: z.string(),
  revision: z.nullable(z.string()),
  location: z.nullable(z.string()),
});
export type ItemView = z.output<typeof item>;

export const contentOps = defineCapability({
  id: "content_ops",
  description: "Take an item from its sources through draft, review and approval to publication",
  authority: "act",
  input: z.discriminatedUnion("action", [
    z.extend(newItem, { action: z.literal("add") }),
    z.strictObject({ action: z.literal("list") }),
    z.strictObject({ action: z.literal("publish"), id: filled }),
  ]),
  output: z.union([z.extend(chain, { id: z.string() }), z.object({ items: z.array(item) }), item]),
  example: { input: { action: "list" }, output: { items: [] } },
  async builtIn(input, { session, ...providers }) {
    if (input.action === "add") return (await import("./add.js")).addItem(session, input, providers);
    if (input.action === "list") return (await import("./items.js")).listItems(session);
    return (await import("./publish.js")).publishNow(session, input.id, providers);
  },
});
