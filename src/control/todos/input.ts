import { parseCriterionId } from "../../kernel/criteria.js";
import { badInput } from "../../kernel/errors.js";
import { checkedAgentId } from "../../kernel/hosts.js";
import {
  type Commands,
  LAND_MODES,
  type LandMode,
  PRIORITIES,
  type Priority,
  type TodoSpec,
} from "../../kernel/state/model.js";
import { newSpec } from "../../kernel/state/todo.js";
import { bounded, checkedName, LIMITS, splitIds } from "../../kernel/text.js";
import { suggest } from "../../system/suggest.js";

/** A todo as a caller asks for it. */
export interface TodoInput
  extends Commands,
    Pick<TodoSpec, "cadence_seconds" | "repair" | "merge" | "reviews" | "origin" | "acceptance"> {
  text: string;
  detail?: string;
  priority?: string;
  /** Todo ids, or the keys of other todos in the same batch. */
  after?: string[];
  assign?: string;
  for_role?: string;
  excluded_agents?: string[];
  required_capabilities?: string[];
  write_scopes?: string[];
  /** The criteria that it serves. */
  criteria?: string[];
  base?: string;
  land?: string;
  /** `reminder` is for a person, and holds nothing. */
  kind?: "reminder" | "review" | "plan" | "acceptance";
  /** A name that others in the batch can wait for. */
  key?: string;
  /** It was finished, dropped or put off before it reached the board. */
  status?: "done" | "cancelled" | "deferred";
  /** Where it stands in a file, such as `plan.md:3`, for errors. */
  source?: string;
}

export function parsePriority(given: string): Priority {
  const spelled = given.trim().toUpperCase();
  const priority = PRIORITIES.find((name) => name === spelled || name === `P${spelled}`);
  if (!priority)
    throw badInput("bad_priority", `${JSON.stringify(given)} is not a priority.`, "Use P0 (first) to P4 (last).");
  return priority;
}

/** Checks every field. The id and the dependencies are left to the caller. */
export function specFrom(input: TodoInput): TodoSpec {
  const [prefix = "", prefixed] = /^\s*\[(P[0-4])\]\s*(?=\S)/i.exec(input.text) ?? [];
  const priority = input.priority ?? prefixed;
  const command = (value: string | undefined): string | undefined =>
    value === undefined ? undefined : bounded("command", value);
  if (input.cadence_seconds !== undefined && !(input.cadence_seconds >= 1)) {
    throw badInput("bad_duration", "A cadence is at least one second.", "Write it like 30m.");
  }
  list("dependencies", input.after);
  return newSpec(
    "",
    input.kind ?? (input.cadence_seconds ? "monitor" : "task"),
    bounded("text", input.text.slice(prefix.length)).trim(),
    {
      detail: input.detail?.trim() ? bounded("detail", input.detail) : undefined,
      priority: priority === undefined ? undefined : parsePriority(priority),
      assigned_to: input.assign === undefined ? undefined : checkedAgentId(input.assign),
      for_role: input.for_role === undefined ? undefined : checkedName("role", input.for_role),
      excluded_agents: list("excluded agents", input.excluded_agents).map(checkedAgentId),
      required_capabilities: list("capabilities", input.required_capabilities).map((name) =>
        checkedName("capability", name),
      ),
      write_scopes: list("write scopes", input.write_scopes).map(checkedGlob),
      run: command(input.run),
      validate: command(input.validate),
      expect_fail: command(input.expect_fail),
      cadence_seconds: input.cadence_seconds,
      base: input.base === undefined ? undefined : checkedRef(input.base),
      land: input.land === undefined ? undefined : landMode(input.land),
      repair: input.repair || undefined,
      merge: input.merge,
      reviews: input.reviews,
      origin: input.origin,
      acceptance: input.acceptance,
      criteria: input.criteria?.length
        ? [...new Set(list("criteria", splitIds(input.criteria)).map(parseCriterionId))]
        : undefined,
    },
  );
}

export function checkedGlob(glob: string): string {
  if (glob.trim() === "" || glob.length > 1000 || glob.startsWith("/") || glob.split("/").includes("..")) {
    throw badInput(
      "bad_glob",
      `${JSON.stringify(glob.slice(0, 80))} is not a path within the project.`,
      "Write it like src/parser/** or README.md.",
    );
  }
  return glob;
}

export function checkedRef(ref: string): string {
  if (!/^[^\s-][^\s:?*[\\]{0,250}$/.test(ref)) {
    throw badInput("bad_ref", `${JSON.stringify(ref.slice(0, 80))} is not a git ref.`, "Name a branch, tag or commit.");
  }
  return ref;
}

function landMode(given: string): LandMode {
  const mode = LAND_MODES.find((name) => name === given.toLowerCase());
  if (!mode)
    throw badInput("bad_land_mode", `${JSON.stringify(given)} is not a way to land.`, suggest(given, LAND_MODES));
  return mode;
}

function list(what: string, items: string[] = []): string[] {
  const limit = what === "dependencies" ? LIMITS.batch : LIMITS.list;
  if (items.length > limit) throw badInput("too_long", `A todo can have at most ${limit} ${what}.`, "Split the todo.");
  return [...new Set(items)];
}
