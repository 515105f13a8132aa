// A todo's last attempt is made by a new conversation, and by a lane of the goal's `escalate` role if it has one.

import type { Policy, Todo } from "../state/model.js";
import { needsNoAgent } from "../state/todo.js";
import { isBuilt } from "./work.js";

/** A first attempt is never the last in this sense, even if it is the only one. */
export function isLastAttempt({ max_attempts }: Policy, { attempts }: Todo): boolean {
  return attempts > 0 && attempts + 1 >= max_attempts;
}

/** The role that the todo now goes to in place of its own. A todo that is assigned stays with its agent. */
export function escalatedTo(policy: Policy, todo: Todo): string | undefined {
  const isModelsWork = isBuilt(todo) && !needsNoAgent(todo);
  return isModelsWork && todo.retrying && !todo.assigned_to && isLastAttempt(policy, todo)
    ? policy.escalate
    : undefined;
}

/** The todo as a worker of this role sees it. */
export function asSeenBy(policy: Policy, todo: Todo, role: string): Todo {
  return escalatedTo(policy, todo) === role ? { ...todo, for_role: role } : todo;
}
