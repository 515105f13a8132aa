// A whole plan as one value: what a planner hands in, and what a person edits.

import { criterionLabel } from "../../kernel/criteria.js";
import { commandsOf, type Draft, inOrder } from "../../kernel/plan.js";
import { restoreHome } from "../../kernel/privacy.js";
import { withoutUndefined } from "../../kernel/state/patch.js";
import { DEFAULT_PRIORITY, label, shortId } from "../../kernel/state/todo.js";
import type { Board } from "../board.js";

/** An `id` is a name within the document. Where it is that of an entry of the waiting plan, it means that entry. */
export interface PlanDocument {
  criteria: { id?: string; text: string; check?: string }[];
  todos: PlannedTodo[];
}

export interface PlannedTodo {
  id?: string;
  text: string;
  detail?: string;
  /** Ids in this document, or todos on the board as `#14`. */
  after?: string[];
  /** Ids in this document, or criteria that the goal has as `C3`. */
  criteria?: string[];
  write_scopes?: string[];
  for_role?: string;
  priority?: string;
  validate?: string;
  expect_fail?: string;
  run?: string;
}

export function documentOf({ paths }: Board, { criteria, todos }: Draft): PlanDocument {
  const command = (stored: string | undefined): string | undefined => stored && restoreHome(stored, paths.home);
  const nameOf = (id: string): string => (todos.some((todo) => todo.id === id) ? shortId(id) : label(id));
  return {
    criteria: criteria.map(({ id, text, check }) => ({ id: criterionLabel(id), text, check: command(check) })),
    todos: inOrder(todos).map((todo) => {
      const { validate, expect_fail, run } = commandsOf(todo);
      return {
        id: shortId(todo.id),
        text: todo.text,
        after: todo.after.map(nameOf),
        criteria: (todo.criteria ?? []).map(criterionLabel),
        write_scopes: todo.write_scopes,
        ...withoutUndefined({
          for_role: todo.for_role,
          priority: todo.priority === DEFAULT_PRIORITY ? undefined : todo.priority,
          validate: command(validate),
          expect_fail: command(expect_fail),
          run: command(run),
          detail: todo.detail,
        }),
      };
    }),
  };
}
