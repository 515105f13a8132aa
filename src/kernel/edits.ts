import type { Actor } from "./authority.js";
import { isAgent, requirePerson } from "./authority.js";
import { refusal } from "./errors.js";
import { liftHolds } from "./graph.js";
import type { Event, TodoEdit } from "./state/events.js";
import type { Goal, Todo } from "./state/model.js";
import { isFinished, isForPerson, label, shortId } from "./state/todo.js";
import { requireNotLanding } from "./turn/endings.js";
/** An edit to what a todo asks for invalidates the work on it that is running or waits for a review. */
export function decideEdit(todo: Todo, changes: TodoEdit, actor: Actor): Event[] {
  const { id: todo_id, claim } = todo;
  const edited = (Object.keys(changes) as (keyof TodoEdit)[]).filter((key) => !isSame(todo[key], changes[key]));
  const proposed = proposalsLeft(todo, changes);
  if (edited.length === 0 && proposed === undefined) return [];
  if (claim && edited.includes("write_scopes")) {
    const hint = `Release it first: loopx todo release ${shortId(todo_id)}`;
    throw refusal("claim_conflict", `${claim.agent} works on ${label(todo_id)} within the scope that it has.`, hint);
  }
  const events: Event[] = [
    { type: "todo_edited", todo_id, changes: proposed === undefined ? changes : { ...changes, proposed } },
  ];
  if (isFinished(todo) || !edited.some((key) => key === "text" || key === "detail" || key === "run")) return events;

  requireNotLanding(todo);
  // A holder knows its own edit, unless it is a person whose agent does the work.
  if (claim?.agent === actor.id && (isAgent(actor) || !claim.reservation)) return events;
  if (claim) events.push({ type: "claim_outdated", todo_id });
  if (todo.review) events.push({ type: "review_changed", todo_id, review: null });
  return events;
}

function isSame(stored: unknown, given: unknown): boolean {
  return Array.isArray(given) ? JSON.stringify(stored ?? []) === JSON.stringify(given) : (stored ?? null) === given;
}

/** In a plan, a person's command takes the place of the proposed one. Undefined if the edit touches none. */
function proposalsLeft({ draft, proposed = {} }: Todo, changes: TodoEdit): TodoEdit["proposed"] {
  const left = Object.entries(proposed).filter(([key]) => !(key in changes));
  if (draft === undefined || left.length === Object.keys(proposed).length) return undefined;
  return left.length > 0 ? Object.fromEntries(left) : null;
}

/** Puts a todo back on the board with fresh attempts. `dependencies` are the todos that it comes after. */
export function decideReopen(goal: Goal, todo: Todo, dependencies: Todo[], actor: Actor): Event[] {
  requirePerson(actor, "retry a todo");
  const todo_id = todo.id;
  if (todo.status === "done" || isForPerson(todo))
    throw refusal("already_finished", `${label(todo_id)} cannot be retried.`, "Add a new todo.");
  const events = goal.awaited_commits
    .filter((awaited) => todo.waiting_on.includes(awaited.todo_id))
    .flatMap((awaited) => liftHolds(awaited.todo_id, [todo]));
  if (todo.status === "open" && todo.attempts + todo.setbacks === 0) return events;

  events.push({ type: "todo_reopened", todo_id, fresh_attempts: true });
  // A cancelled dependency stopped holding this todo, and may have been retried since.
  for (const dependency of dependencies.filter((each) => !isFinished(each) && !todo.waiting_on.includes(each.id)))
    events.push({ type: "hold_added", todo_id, on: dependency.id });
  // Its review was cancelled, so the work goes back to its author and is submitted afresh.
  if (todo.review?.state === "pending" && todo.waiting_on.length === 0)
    events.push({ type: "review_changed", todo_id, review: null });
  return events;
}
