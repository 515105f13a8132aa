import { allCriteria } from "../criteria/records.js";
import { type CriterionView, criterionViews } from "../criteria/view.js";
import type { Session } from "../session.js";
import { showTodo, type TodoDetail } from "../todos/list.js";
import { linkTo, type TodoLink } from "./columns.js";

const LINKS_SHOWN = 30;

export interface TodoStory extends TodoDetail {
  /** This todo, and those that it names or that wait for it, by id. */
  links: Map<string, TodoLink>;
  /** The criteria that it serves. */
  serves: CriterionView[];
}

/** A todo's detail, with enough about its neighbours to show them by name and state. */
export async function todoStory(session: Session, id: string): Promise<TodoStory> {
  const detail = await showTodo(session, id);
  const { todo_id, after, waiting_on, successor_todo_ids, parent, superseded_by } = detail.todo;
  const single = [todo_id, parent, superseded_by].filter((id) => id !== null);
  const ids = [single, after, waiting_on, successor_todo_ids, detail.holds].flatMap((ids) => ids.slice(0, LINKS_SHOWN));
  return session.read(async (board) => {
    const todos = await board.todos({ ids });
    const served = (await allCriteria(board)).filter((criterion) => detail.todo.criteria.includes(criterion.id));
    const links = new Map(todos.map((todo) => [todo.id, linkTo(todo)]));
    return { ...detail, links, serves: await criterionViews(board, served) };
  });
}
