import { routeKey } from "../kernel/routing.js";
import type { Todo } from "../kernel/state/model.js";
import { isFolded } from "../kernel/state/outcome.js";
import { byUrgency, columnOf, identityOf } from "../kernel/state/todo.js";
import type { TodoQuery } from "./queries.js";

interface Order {
  /** The SQL columns, and a todo's values for them. */
  columns: string[];
  values: (todo: Todo) => (string | number)[];
  descending?: boolean;
  compare: (a: Todo, b: Todo) => number;
}

const TODO_ORDERS: Record<NonNullable<TodoQuery["order"]>, Order> = {
  urgency: { columns: ["priority", "seq"], values: (todo) => [todo.priority, todo.seq], compare: byUrgency },
  age: { columns: ["seq"], values: (todo) => [todo.seq], compare: (a, b) => a.seq - b.seq },
  recent: {
    columns: ["updated", "seq"],
    values: (todo) => [todo.updated_at, todo.seq],
    descending: true,
    compare: (a, b) => b.updated_at - a.updated_at || b.seq - a.seq,
  },
  due: {
    columns: ["due", "seq"],
    values: (todo) => [todo.not_before ?? 0, todo.seq],
    compare: (a, b) => (a.not_before ?? 0) - (b.not_before ?? 0) || a.seq - b.seq,
  },
};

export function orderOf({ order = "urgency", backwards }: TodoQuery): Order {
  const forwards = TODO_ORDERS[order];
  if (!backwards) return forwards;
  return { ...forwards, descending: !forwards.descending, compare: (a, b) => forwards.compare(b, a) };
}

/** What a query means, for todos that are in memory. */
export function selectTodos(todos: Todo[], query: TodoQuery): Todo[] {
  const ids = query.ids && new Set(query.ids);
  const identities = query.identities && new Set(query.identities);
  const { compare } = orderOf(query);
  return todos
    .filter(
      (todo) =>
        (!ids || ids.has(todo.id)) &&
        (!query.columns || query.columns.includes(columnOf(todo))) &&
        !(query.withoutFolded && isFolded(todo)) &&
        (query.route === undefined || (columnOf(todo) === "ready" && routeKey(todo) === query.route)) &&
        (query.waitingOn === undefined || todo.waiting_on.includes(query.waitingOn)) &&
        (!identities || identities.has(identityOf(todo))) &&
        (!query.beyond || compare(query.beyond, todo) < 0) &&
        (!query.containing || JSON.stringify(todo).toLowerCase().includes(query.containing.toLowerCase())) &&
        (query.dueBy === undefined || (todo.not_before !== undefined && todo.not_before <= query.dueBy)),
    )
    .sort(compare)
    .slice(0, query.limit);
}
