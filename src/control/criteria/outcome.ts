// The criteria as the dashboard, a review, a merge and the report show them.

import type { CriteriaCount } from "../../kernel/criteria.js";
import type { Todo } from "../../kernel/state/model.js";
import type { Board } from "../board.js";
import type { Session } from "../session.js";
import { linkTo, type TodoLink } from "../views/columns.js";
import { allCriteria, approvedCriteria } from "./records.js";
import { type CriterionView, countOf, criterionViews } from "./view.js";

const MOST_TODOS = 1000;

export type CriteriaOutcome = CriteriaCount & { items: CriterionView[] };

/** Of the approved criteria. Null for a goal that has none. */
export async function criteriaOutcome(board: Board): Promise<CriteriaOutcome | null> {
  const criteria = await approvedCriteria(board);
  return criteria.length > 0
    ? { ...(await countOf(board, criteria)), items: await criterionViews(board, criteria) }
    : null;
}

export type ServedCriterion = CriterionView & { todos: TodoLink[] };

/** Drafts too, each with the todos that serve it, the latest first. */
export function servedCriteria(session: Session): Promise<ServedCriterion[]> {
  return session.read(async (board) => {
    const views = await criterionViews(board, await allCriteria(board));
    const todos = views.length > 0 ? await servingTodos(board) : [];
    return views.map((view) => ({
      ...view,
      todos: todos.filter(({ criteria }) => criteria?.includes(view.criterion_id)).map(linkTo),
    }));
  });
}

/** The latest todos that serve any criterion, the latest first. No index has them, so this searches for the word. */
export async function servingTodos(board: Board): Promise<Todo[]> {
  const found = await board.todos({ containing: "criterion", order: "age", backwards: true, limit: MOST_TODOS });
  return found.filter(({ criteria }) => criteria?.length);
}
