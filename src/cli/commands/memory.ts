import type { Command } from "commander";
import { addMemory, forget, listMemories, pinMemories, recall } from "../../capabilities/reward-memory/memory.js";
import type { Memory, RecallInput } from "../../capabilities/reward-memory/schemas.js";
import { action, type Invocation, wholeNumber } from "../action.js";
import { table } from "../output.js";

const PINNED = "Pinned: every prompt from now on has it.";

export default function memoryCommand(command: Command): void {
  action(
    command
      .command("add <text>")
      .description("Record feedback, which enters the prompts of todos that share words with it")
      .option("--todo-id <id>", "the todo that it is about")
      .option("--pin", "a rule for every prompt of every role"),
    async ({ session, args: [text = ""], options }: Invocation<{ todoId?: string; pin?: boolean }>) =>
      addMemory(await session(), text, options.todoId, { pin: options.pin }),
    ({ added, memories: [memory] }) =>
      `${added ? "Remembered as" : "That is remembered already, as"} ${memory?.id}.${memory?.pinned ? ` ${PINNED}` : ""}`,
  );

  action(
    command
      .command("recall [words...]")
      .description("Rank the memories for some words or a todo")
      .option("--todo-id <id>", "recall for this todo, as its prompt does")
      .option("--limit <n>", "at most this many (default: 5)", wholeNumber),
    async ({ session, args, input }) => recall(await session(), { ...input<RecallInput>(), query: args.join(" ") }),
    ({ memories }) => listText(memories) || "No memory bears on that.",
  );

  action(
    command.command("list").description("List feedback, rejections, and what fixed failed validations"),
    async ({ session }) => listMemories(await session()),
    ({ memories }) => listText(memories) || 'Nothing is remembered yet. Add feedback with loopx memory add "…"',
  );

  action(
    command
      .command("pin")
      .description("Put memories in every prompt of every role")
      .argument("<ids...>", "such as mem_3"),
    async ({ session, args }) => pinMemories(await session(), args.map(String), true),
    ({ memories }) => `Pinned ${idsOf(memories)}, for every prompt from now on.`,
  );

  action(
    command
      .command("unpin")
      .description("Keep memories for the todos that they bear on")
      .argument("<ids...>", "such as mem_3"),
    async ({ session, args }) => pinMemories(await session(), args.map(String), false),
    ({ memories }) => `Unpinned ${idsOf(memories)}. To drop a memory altogether: loopx memory forget ID`,
  );

  action(
    command
      .command("forget")
      .description("Keep memories out of every later prompt")
      .argument("<ids...>", "such as mem_3"),
    async ({ session, args }) => forget(await session(), args.map(String)),
    ({ memories }) => `Forgot ${idsOf(memories)}.`,
  );
}

function listText(memories: Memory[]): string {
  return table(memories.map(({ id, kind, pinned, text }) => [id, pinned ? "pinned" : kind, text]));
}

function idsOf(memories: Memory[]): string {
  return memories.map(({ id }) => id).join(", ");
}
