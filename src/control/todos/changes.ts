import { parseCriterionId } from "../../kernel/criteria.js";
import type { TodoEdit } from "../../kernel/state/events.js";
import { withoutUndefined } from "../../kernel/state/patch.js";
import { bounded, checkedName, splitIds } from "../../kernel/text.js";
import { checkedGlob, parsePriority } from "./input.js";

/** An empty string clears `detail`, `assign`, `for_role`, `run` or `validate`. A list replaces the one that is there. */
export interface TodoChanges {
  text?: string;
  detail?: string;
  note?: string;
  priority?: string;
  after?: string[];
  assign?: string;
  for_role?: string;
  write_scopes?: string[];
  /** The criteria that it serves. */
  criteria?: string[];
  run?: string;
  validate?: string;
  status?: string;
}

/** Checks every field but the dependencies, the note and the status. */
export function checkedEdit(changes: TodoChanges): TodoEdit {
  const clearable = (value: string | undefined, check: (value: string) => string): string | null | undefined =>
    value === "" ? null : value && check(value);
  const list = (items: string[] | undefined, check: (item: string) => string): string[] | undefined =>
    items && [...new Set(items.filter(Boolean).map(check))];
  return withoutUndefined({
    text: changes.text === undefined ? undefined : bounded("text", changes.text).trim(),
    priority: changes.priority === undefined ? undefined : parsePriority(changes.priority),
    detail: clearable(changes.detail, (value) => bounded("detail", value)),
    assigned_to: clearable(changes.assign, (value) => value),
    for_role: clearable(changes.for_role, (value) => checkedName("role", value)),
    write_scopes: list(changes.write_scopes, checkedGlob),
    criteria: list(changes.criteria && splitIds(changes.criteria), parseCriterionId),
    run: clearable(changes.run, (value) => bounded("command", value)),
    validate: clearable(changes.validate, (value) => bounded("command", value)),
  });
}
