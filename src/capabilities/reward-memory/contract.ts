import * as z from "zod/mini";
import { defineCapability } from "../contract.js";
import { filled } from "../workflow/schemas.js";
import { memory, recallInput } from "./schemas.js";

export const rewardMemory = defineCapability({
  id: "reward_memory",
  description: "Remember feedback, rejections and fixes, and recall those that are relevant to a todo",
  authority: "act",
  input: z.discriminatedUnion("action", [
    z.strictObject({
      action: z.literal("add"),
      text: filled,
      todo_id: z.optional(filled),
      pin: z.optional(z.boolean()),
    }),
    z.extend(recallInput, { action: z.literal("recall") }),
    z.strictObject({ action: z.literal("list") }),
    z.strictObject({ action: z.literal("forget"), ids: z.array(filled) }),
    z.strictObject({ action: z.literal("pin"), ids: z.array(filled) }),
    z.strictObject({ action: z.literal("unpin"), ids: z.array(filled) }),
  ]),
  /** What was added, recalled, listed, pinned or forgotten. */
  output: z.object({ memories: z.array(memory), added: z.optional(z.boolean()) }),
  example: {
    input: { action: "recall", query: "quoted fields" },
    output: {
      memories: [
        {
          id: "mem_1",
          kind: "feedback",
          text: "Quoted fields follow RFC 4180",
          todo_id: null,
          at: "2030-01-01T00:00:00.000Z",
        },
      ],
    },
  },
  evidence: ({ memories }) => `Memories: ${memories.map(({ id }) => id).join(", ") || "none"}`,
  async builtIn(input, { session }) {
    const { addMemory, forget, listMemories, pinMemories, recall } = await import("./memory.js");
    if (input.action === "add") return addMemory(session, input.text, input.todo_id, { pin: input.pin });
    if (input.action === "pin" || input.action === "unpin")
      return pinMemories(session, input.ids, input.action === "pin");
    if (input.action === "recall") return recall(session, input);
    return input.action === "list" ? listMemories(session) : forget(session, input.ids);
  },
});
