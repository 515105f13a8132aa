import type { Board } from "../../control/board.js";
import type { Session } from "../../control/session.js";
import { type Lesson, learn, lessonRecords, lessons, pinnedLessons } from "../../control/todos/lessons.js";
import { requirePerson } from "../../kernel/authority.js";
import { badInput, refusal } from "../../kernel/errors.js";
import { redact } from "../../kernel/privacy.js";
import type { Todo } from "../../kernel/state/model.js";
import { label } from "../../kernel/state/todo.js";
import { bounded, headline, oneLine, splitIds } from "../../kernel/text.js";
import type { Brief } from "../workflow/hooks.js";
import { ranked } from "./rank.js";
import type { Memory, RecallInput } from "./schemas.js";
import { lessonsFor, queryFor } from "./select.js";

export const IN_PROMPT = { memories: 5, bytes: 2000 };
const FEEDBACK_BYTES = 1000;
const PINNED_BYTES = 8000;

/** Only a person adds one: otherwise an agent could inject text into every later prompt. */
export function addMemory(
  session: Session,
  given: string,
  about?: string,
  { pin = false } = {},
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
    return { added, memories: (pin ? await setPinned(board, [id], true) : await named(board, [id])).map(viewOf) };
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
    const known = await lessons(board);
    const todo = id === undefined ? undefined : await board.todo(id);
    const found =
      todo && !query?.trim()
        ? await lessonsFor(board, known, todo)
        : ranked(known, `${query} ${todo ? queryFor(todo) : ""}`);
    return { memories: found.slice(0, limit).map(viewOf) };
  });
}

export function forget(session: Session, names: string[]): Promise<{ memories: Memory[] }> {
  return session.write(async (board) => {
    requirePerson(board.actor, "forget a memory");
    const found = await named(board, names);
    for (const { id } of found) await lessonRecords.remove(board, id);
    return { memories: found.map(viewOf) };
  });
}

/** A pinned memory enters every prompt of every role. */
export function pinMemories(session: Session, names: string[], pinned: boolean): Promise<{ memories: Memory[] }> {
  return session.write(async (board) => {
    requirePerson(board.actor, `${pinned ? "pin" : "unpin"} a memory`);
    return { memories: (await setPinned(board, names, pinned)).map(viewOf) };
  });
}

async function setPinned(board: Board, names: string[], pinned: boolean): Promise<Lesson[]> {
  for (const lesson of await named(board, names))
    if (Boolean(lesson.pinned) !== pinned)
      await lessonRecords.put(board, lesson.id, { ...lesson, pinned: pinned || undefined });
  const bytes = Buffer.byteLength((await pinnedLessons(board)).map(({ text }) => text).join(""));
  if (pinned && bytes > PINNED_BYTES) {
    const message = `The pinned rules would have ${bytes} bytes. Every turn pays for them, so the limit is ${PINNED_BYTES}.`;
    throw refusal("too_long", message, "Find one in loopx memory list, and run loopx memory unpin ID");
  }
  return named(board, names);
}

async function named(board: Board, names: string[]): Promise<Lesson[]> {
  const known = await lessons(board);
  const found = splitIds(names).map((name) => {
    const lesson = known.find(({ id }) => id === name || id === `mem_${name}`);
    if (lesson) return lesson;
    throw refusal("unknown_memory", `There is no memory ${name.slice(0, 60)}.`, "See them with loopx memory list");
  });
  return [...new Set(found)];
}

/**
 * The most relevant lessons for a todo's prompt. One that does not fit is dropped, not cut.
 * The prompt has the accounts of the `accounted` todos already.
 */
export async function remembered(board: Board, known: Lesson[], todo: Todo, accounted: string[]): Promise<Brief[]> {
  const lines: string[] = [];
  for (const { kind, text: whole, todo_id = "" } of (await lessonsFor(board, known, todo)).slice(
    0,
    IN_PROMPT.memories,
  )) {
    const isTold = kind === "fix" && accounted.includes(todo_id);
    const text = isTold
      ? whole.replace(/ What fixed it: .*$/, ` The account of ${label(todo_id)} has the fix.`)
      : whole;
    const line = `- ${kind === "feedback" ? "A person said: " : ""}${text}`;
    if (Buffer.byteLength([...lines, line].join("\n")) <= IN_PROMPT.bytes) lines.push(line);
  }
  return [{ title: "Lessons from earlier work", text: lines.join("\n") }];
}

function viewOf({ todo_id, gate_id: _, pinned = false, at, ...lesson }: Lesson & { score?: number }): Memory {
  return { ...lesson, todo_id: todo_id ?? null, pinned, at: new Date(at).toISOString() };
}
