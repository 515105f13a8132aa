// What `goal add` and `connect` say of a goal that is not the project's first.

import type { AddedGoal } from "../control/project/several-goals.js";
import { DEFAULT_POLICY } from "../kernel/state/evolve.js";
import { section, table } from "./output.js";

export function inheritedText({
  inherited_from,
  inherited,
}: Pick<AddedGoal, "inherited_from" | "inherited">): string | undefined {
  const { validate_timeout_seconds: seconds } = inherited;
  const rows = [
    ["validate", inherited.validate],
    ["timeout", seconds !== DEFAULT_POLICY.validate_timeout_seconds && seconds && `${seconds}s`],
    ["protect", inherited.protect?.join(", ")],
    ["guard", inherited.guard],
    ["check paths", inherited.check_paths?.join(", ")],
    ["max parallel checks", inherited.max_parallel_checks],
    ["base", inherited.base],
  ].flatMap(([name, value]) => (name && value ? [[name, value]] : []));
  return section(`Taken from the goal ${inherited_from}:`, table(rows))?.trimStart();
}

export function inUseText({ goal_id, goal_in_use }: Pick<AddedGoal, "goal_id" | "goal_in_use">): string | undefined {
  if (goal_in_use === goal_id) return undefined;
  const meant = goal_in_use
    ? `Commands still mean the goal ${goal_in_use}.`
    : "loopx.toml has a mistake, so no goal is in use.";
  return `${meant} For this one, add --goal-id ${goal_id}, or switch: loopx goal use ${goal_id}`;
}
