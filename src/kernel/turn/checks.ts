import type { Policy, Todo } from "../state/model.js";
import { guardOf } from "./guard.js";
import { inScope } from "./scopes.js";

export interface Check {
  command: string;
  mustFail?: boolean;
}

/** The rules that work was judged by. A person can change the goal's while a validator runs. */
export interface CheckedUnder {
  checks: Check[];
  policy: Pick<Policy, "protect" | "review" | "guard" | "check_paths">;
  /** The changed paths, from the project's folder. Undefined where they are not known. */
  paths?: string[];
}

/**
 * The goal's validator and the todo's own. The goal's is left out for a monitor or a plan that changed nothing, and for
 * a todo that reproduces a bug, unless that lands on the integration branch.
 */
export function checksFor(policy: Policy, todo: Todo, changed = true): Check[] {
  const isQuiet = (todo.kind === "monitor" || todo.kind === "plan") && !changed;
  const mayBeRed = todo.expect_fail !== undefined && todo.land !== "branch";
  const commands = new Set([isQuiet || mayBeRed ? undefined : policy.validate, todo.validate]);
  const checks: Check[] = [...commands].flatMap((command) => (command ? [{ command }] : []));
  return todo.expect_fail ? [...checks, { command: todo.expect_fail, mustFail: true }] : checks;
}

/**
 * Whether an earlier pass of the goal's validator, on the same files, counts for a turn that changed none. It does not
 * for a command, which may have acted on more than files, nor where a failure is what the todo is about.
 */
export function mayReusePass({ run, repair, expect_fail }: Todo): boolean {
  return run === undefined && !repair && expect_fail === undefined;
}

/** Whether the rules ask for something that the work was not judged by. Loosening them invalidates nothing. */
export function rulesTightened(policy: Policy, required: Check[], then: CheckedUnder): boolean {
  const ran = ({ command, mustFail }: Check): boolean =>
    then.checks.some((check) => check.command === command && check.mustFail === mustFail);
  const protect = policy.protect.filter((glob) => !then.policy.protect.includes(glob));
  return (
    !required.every(ran) ||
    (guardOf(then.policy) === "off" && guardOf(policy) !== "off") ||
    (policy.check_paths ?? []).some((glob) => !then.policy.check_paths?.includes(glob)) ||
    (policy.review !== undefined && policy.review !== then.policy.review) ||
    (protect.length > 0 && (then.paths?.some((path) => inScope(path, protect)) ?? true))
  );
}
