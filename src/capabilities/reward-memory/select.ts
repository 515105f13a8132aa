// Which lessons a todo's prompt gets.

import type { Board } from "../../control/board.js";
import type { Lesson } from "../../control/todos/lessons.js";
import type { Todo } from "../../kernel/state/model.js";
import { isForPerson, label, predecessorsOf } from "../../kernel/state/todo.js";
import { oneLine } from "../../kernel/text.js";
import { ranked, stemsIn, subjectOf } from "./rank.js";

/** The lessons that bear on a todo and that its prompt does not hold in another place, the closest first. */
export async function lessonsFor(board: Board, known: Lesson[], todo: Todo): Promise<(Lesson & { score: number })[]> {
  const title = [todo.text, ...todo.write_scopes].join("\n");
  const all = queryFor(todo);
  const words = { stems: stemsIn(title), title: subjectOf(title), all: subjectOf(all) };
  const candidates = ranked(known, all).filter(({ pinned }) => !pinned);
  const sources = await board.todos({ ids: [...new Set(candidates.flatMap(({ todo_id }) => todo_id ?? []))] });
  const said = [todo.text, todo.detail ?? "", ...todo.notes.map(({ text }) => text)].map(oneLine);
  return candidates.filter((lesson) => {
    const source = sources.find(({ id }) => id === lesson.todo_id);
    return (
      !isRepeat(lesson, todo, said) && bearsOn(lesson, source && !isForPerson(source) ? source : undefined, todo, words)
    );
  });
}

export function queryFor({ text, write_scopes, last_failure, detail }: Todo): string {
  return [text, ...write_scopes, last_failure?.output?.slice(-500), detail?.slice(0, 4000)].join("\n");
}

/** A gate's answer is a note on each todo that it held, and a todo's own fix is its progress so far. */
function isRepeat({ kind, text, todo_id, gate_id = todo_id }: Lesson, todo: Todo, said: string[]): boolean {
  if (kind === "feedback") return said.some((each) => each.includes(text.replace(/ \(about ".*"\)$/, "")));
  if (todo_id === todo.id) return true;
  if (kind === "fix" || gate_id === undefined) return false;
  return todo.after.includes(gate_id) || said.some((each) => each.startsWith(`A person rejected ${label(gate_id)} `));
}

/** `source` is the todo that the lesson is about. One that is about none needs less in common. */
function bearsOn(
  lesson: Lesson,
  source: Todo | undefined,
  todo: Todo,
  words: Record<"stems" | "title" | "all", Set<string>>,
): boolean {
  const own = subjectOf(lesson.text);
  const inTitle = shared(own, words.title);
  const isInDetail = shared(own, words.all).length >= Math.max(2, own.size / 3);
  if (lesson.kind === "feedback" && !source) return isInDetail || shared(stemsIn(lesson.text), words.stems).length > 0;
  if (!source) return isInDetail || inTitle.length > 0;
  if (continues(todo, source, words.title)) return true;
  if (lesson.kind === "fix") return isInDetail || inTitle.length >= 2;
  // The todos of one plan are worded alike, so the likeness must be to what the person said.
  return inTitle.length >= 2 && inTitle.some((stem) => !subjectOf(source.text).has(stem));
}

/** Whether a todo builds on another, takes its place, or asks for the same again. */
function continues(todo: Todo, source: Todo, title: Set<string>): boolean {
  if ([todo.id, todo.follows, ...predecessorsOf(todo)].includes(source.id) || source.superseded_by === todo.id)
    return true;
  const subject = subjectOf(source.text);
  return (
    oneLine(source.text) === oneLine(todo.text) || (subject.size >= 2 && shared(subject, title).length === subject.size)
  );
}

function shared(a: Set<string>, b: Set<string>): string[] {
  return [...a].filter((stem) => b.has(stem));
}
