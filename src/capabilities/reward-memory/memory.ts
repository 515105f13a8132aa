import type { Session } from "../../control/session.js";
import { type Lesson, learn, lessonRecords, lessons } from "../../control/todos/lessons.js";
import { requirePerson } from "../../kernel/authority.js";
import { badInput, refusal } from "../../kernel/errors.js";
import { redact } from "../../kernel/privacy.js";
import type { Todo } from "../../kernel/state/model.js";
import { bounded, headline, oneLine, splitIds } from "../../kernel/text.js";
import type { Brief } from "../workflow/hooks.js";
import { ranked } from "./rank.js";
import type { Memory, RecallInput } from "./schemas.js";

export const IN_PROMPT = { memories: 5, bytes: 2000 };
const FEEDBACK_BYTES = 1000;

/** Only a person adds one: otherwise an agent could inject text into every later prompt. */
export function addMemory(
  session: Session,
  given: string,
  about?: string,
): Promise<{ memories: Memory[]; added: boolean }> {
  return session.write(async (board) => {
    requirePerson(board.actor, "add feedback");
    const said = redact(oneLine(bounded("note", given)), board.paths);
    if (Buffer.byteLength(said) > FEEDBACK_BYTES) {
      const message = `A memory has at most ${FEEDBACK_BYTES} bytes, so that several fit in a prompt.`;
      throw badInput("too_long", message, "Split it, or put it in the lane's prompt in loopx.toml.");
    }
    const todo = about === undefined ? undefined : await board.todo(about);
    const text = todo ? `${said} (about "${headline(todo.text, 150)}")` : said;
    const { id, added } = await learn(board, { kind: "feedback", text, todo_id: todo?.id });
    return { added, memories: (await lessons(board)).filter((lesson) => lesson.id === id).map(viewOf) };
  });
}

export async function listMemories(session: Session): Promise<{ memories: Memory[] }> {
  return { memories: (await session.read(lessons)).map(viewOf) };
}

/** Ranks memories against a query, a todo, or by default the todo of the caller's turn. */
export function recall(
  session: Session,
  { query, todo_id, limit = IN_PROMPT.memories }: RecallInput,
): Promise<{ memories: Memory[] }> {
  return session.read(async (board) => {
    const id = todo_id ?? (query ? undefined : board.actor.turn?.todo_id);
    if (!query?.trim() && id === undefined)
      throw badInput("bad_usage", "Say what to recall.", "Give some words, or a todo with --todo-id.");
    const words = `${query ?? ""} ${id === undefined ? "" : queryFor(await board.todo(id))}`;
    return {
      memories: ranked(await lessons(board), words)
        .slice(0, limit)
        .map(viewOf),
    };
  });
}

export function forget(session: Session, names: string[]): Promise<{ memories: Memory[] }> {
  return session.write(async (board) => {
    requirePerson(board.actor, "forget a memory");
    const known = await lessons(board);
    const found = splitIds(names).map((name) => {
      const lesson = known.find(({ id }) => id === name || id === `mem_${name}`);
      if (lesson) return lesson;
      throw refusal("unknown_memory", `There is no memory ${name.slice(0, 60)}.`, "See them with loopx memory list");
    });
    for (const { id } of new Set(found)) await lessonRecords.remove(board, id);
    return { memories: [...new Set(found)].map(viewOf) };
  });
}

/** The most relevant lessons for a todo's prompt. One that does not fit is dropped, not cut. */
export function remembered(known: Lesson[], todo: Todo): Brief[] {
  const lines: string[] = [];
  for (const { kind, text } of ranked(known, queryFor(todo)).slice(0, IN_PROMPT.memories)) {
    const line = `- ${kind === "feedback" ? "A person said: " : ""}${text}`;
    if (Buffer.byteLength([...lines, line].join("\n")) <= IN_PROMPT.bytes) lines.push(line);
  }
  return [{ title: "Lessons from earlier work", text: lines.join("\n") }];
}

function queryFor({ text, write_scopes, last_failure, detail }: Todo): string {
  return [text, ...write_scopes, last_failure?.output?.slice(-500), detail?.slice(0, 4000)].join("\n");
}

function viewOf({ todo_id, at, ...lesson }: Lesson & { score?: number }): Memory {
  return { ...lesson, todo_id: todo_id ?? null, at: new Date(at).toISOString() };
}
