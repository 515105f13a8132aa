import type { Todo } from "../kernel/model.js";
import { routeKey } from "../kernel/routing.js";
import { byUrgency, columnOf, identityOf } from "../kernel/todo.js";
import type { TodoQuery } from "./store.js";

export const TODO_ORDERS: Record<
  NonNullable<TodoQuery["order"]>,
  { sql: string; compare: (a: Todo, b: Todo) => number }
> = {
  urgency: { sql: "priority, seq", compare: byUrgency },
  age: { sql: "seq", compare: (a, b) => a.seq - b.seq },
  recent: { sql: "updated DESC, seq DESC", compare: (a, b) => b.updated_at - a.updated_at || b.seq - a.seq },
  due: { sql: "due, seq", compare: (a, b) => (a.not_before ?? 0) - (b.not_before ?? 0) || a.seq - b.seq },
};

/** What a query means, for todos that are in memory. */
export function selectTodos(todos: Todo[], query: TodoQuery): Todo[] {
  const ids = query.ids && new Set(query.ids);
  const identities = query.identities && new Set(query.identities);
  return todos
    .filter(
      (todo) =>
        (!ids || ids.has(todo.id)) &&
        (!query.columns || query.columns.includes(columnOf(todo))) &&
        (query.route === undefined || (columnOf(todo) === "ready" && routeKey(todo) === query.route)) &&
        (query.waitingOn === undefined || todo.waiting_on.includes(query.waitingOn)) &&
        (!identities || identities.has(identityOf(todo))) &&
        (query.dueBy === undefined || (todo.not_before !== undefined && todo.not_before <= query.dueBy)),
    )
    .sort(TODO_ORDERS[query.order ?? "urgency"].compare)
    .slice(0, query.limit);
}
