// What a person is told of a merge, before or after it.

import { reviewMarks } from "../../control/landing/review-marks.js";
import type { Session } from "../../control/session.js";
import { deliveredFindings, type FindingsView } from "../../control/views/findings.js";
import { describeDropped, describeLeftOut, labels } from "../../kernel/history/carry.js";
import { todosOf } from "../../kernel/history/commit.js";
import type { Todo } from "../../kernel/state/model.js";
import { byRisk } from "../../kernel/state/risk.js";
import { predecessorsOf } from "../../kernel/state/todo.js";
import { headline } from "../../kernel/text.js";
import type { Standing } from "../../workspace/history/unmerged.js";

const MOST_TODOS = 200;

export type MergedTodo = FindingsView & { todo_id: string; text: string; reviewed: boolean };

export interface MergedTodos {
  /** The todos that it brings, the riskiest first. The list is cut short; the counts are not. */
  todos: MergedTodo[];
  todo_count: number;
  flagged_count: number;
  /** The flagged todos that nobody has marked as reviewed. */
  unreviewed: string[];
}

export async function describeTodos(session: Session, todos: Todo[]): Promise<MergedTodos> {
  const isReviewed = await session.read(reviewMarks);
  const listed = todos
    .map((todo) => ({
      todo_id: todo.id,
      text: headline(todo.text),
      ...deliveredFindings(todo),
      reviewed: isReviewed(todo),
    }))
    .sort(byRisk);
  const flagged = listed.filter(({ flags }) => flags.length > 0);
  const unreviewed = flagged.flatMap(({ todo_id, reviewed }) => (reviewed ? [] : todo_id));
  return { todos: listed.slice(0, MOST_TODOS), todo_count: listed.length, flagged_count: flagged.length, unreviewed };
}

/** The todos that these come after, and that the merge leaves behind. `brought` includes those that were reverted. */
export function unmergedBefore({ entries }: Standing, brought: Todo[], todos: Todo[]): string[] {
  const unmerged = entries.flatMap(({ commit, fate }) => (fate === "pending" ? todosOf(commit) : []));
  return [...new Set(todos.flatMap(predecessorsOf))].filter(
    (id) => unmerged.includes(id) && !brought.some((todo) => todo.id === id),
  );
}

export function warningsFor({ entries, lost, into }: Standing, leftOut: string[], needed: string[]): string[] {
  return [
    describeDropped(entries, into),
    leftOut.length > 0 && (lost ?? describeLeftOut(leftOut)),
    needed.length > 0 && `This work comes after ${labels(needed)}, which stays unmerged.`,
  ].flatMap((warning) => warning || []);
}
