// A plan as text. A planner writes JSON, and a person edits TOML, which has comments and needs no escapes.

import { evaluate, parse } from "@humanwhocodes/momoa";
import * as z from "zod/mini";
import { firstProblem, type Problem, problemError } from "../../config/schema-errors.js";
import { parseToml } from "../../config/toml-file.js";
import { badInput, messageOf } from "../../kernel/errors.js";
import { unfenced } from "../../kernel/text.js";
import type { PlanDocument } from "./document.js";

const CODE = "bad_plan";
const SHAPE = 'Write {"criteria": [{"id": "a", "text": "…"}], "todos": [{"text": "…", "criteria": ["a"]}]}';

const name = z.union([z.string(), z.int()]);
const text = z.nullish(z.string());
const names = z.nullish(z.array(name));
const criteria = z.optional(z.array(z.strictObject({ id: z.nullish(name), text: z.string(), check: text })));
const todos = z.optional(
  z.array(
    z.strictObject({
      id: z.nullish(name),
      text: z.string(),
      detail: text,
      after: names,
      criteria: names,
      write_scopes: z.nullish(z.array(z.string())),
      for_role: text,
      priority: text,
      validate: text,
      expect_fail: text,
      run: text,
    }),
  ),
);
const asJson = z.strictObject({ criteria, todos });
const asToml = z.strictObject({ criterion: criteria, todo: todos });

/** `source` is the file as errors name it. */
export function parsePlan(source: string, saved: string): PlanDocument {
  const given = unfenced(saved);
  if (given.trim() === "") throw badInput(CODE, `${source}: there is no plan in it.`, SHAPE);
  if (!/^\s*(\{|\[\s*\{|\/[/*])/.test(given)) {
    const { criterion, todo } = parseToml({ name: source, text: given, errorCode: CODE }, asToml);
    return tidied({ criteria: criterion, todos: todo });
  }
  let value: unknown;
  try {
    value = evaluate(parse(given, { mode: "jsonc", allowTrailingCommas: true }).body);
  } catch (error) {
    throw badInput(CODE, `${source}: this is not valid JSON: ${messageOf(error).replace(/\.(?= \(|$)/, "")}.`, SHAPE);
  }
  return checkedPlan(source, value);
}

export function checkedPlan(source: string, value: unknown): PlanDocument {
  const result = z.safeParse(asJson, value);
  if (result.success) return tidied(result.data);
  const problem: Problem = firstProblem(asJson, value, result.error.issues);
  const [list, index] = problem.path;
  const where = typeof index === "number" ? `${source}, ${String(list)}[${index}]` : source;
  // Those hints are about TOML.
  const hint = /\[\[|\btable\b| = /.test(problem.hint) ? SHAPE : problem.hint;
  throw problemError(CODE, where, { cause: problem.cause, hint });
}

/** Names become text, and an empty field is an absent one. */
function tidied({ criteria = [], todos = [] }: z.output<typeof asJson>): PlanDocument {
  const filled = (value: string | number | null | undefined): string | undefined =>
    String(value ?? "").trim() || undefined;
  const list = (items: (string | number)[] | null | undefined): string[] =>
    (items ?? []).flatMap((item) => filled(item) ?? []);
  return {
    criteria: criteria.map(({ id, text, check }) => ({ id: filled(id), text, check: filled(check) })),
    todos: todos.map((todo) => ({
      id: filled(todo.id),
      text: todo.text,
      detail: filled(todo.detail),
      after: list(todo.after),
      criteria: list(todo.criteria),
      write_scopes: list(todo.write_scopes),
      for_role: filled(todo.for_role),
      priority: filled(todo.priority),
      validate: filled(todo.validate),
      expect_fail: filled(todo.expect_fail),
      run: filled(todo.run),
    })),
  };
}

const GUIDE = `# Edit the plan, then save and quit. Nothing starts until you approve it.
# Delete an entry to drop it. Add one with no id, or with any new name that others can use.
# To leave the plan as it was, empty this file.
#
# [[criterion]]  text, check (exits 0 when it is met; with none, an agent tries the product)
# [[todo]]       text, detail, after, criteria, write_scopes, for_role, priority, validate
`;

export function planAsToml({ criteria, todos }: PlanDocument): string {
  const table = (header: string, entry: object): string => {
    const pairs = Object.entries(entry).flatMap(([key, value]: [string, string | string[] | undefined]) => {
      if (value === undefined) return [];
      const written = key === "id" || key === "after" ? tomlName : tomlString;
      return `${key} = ${Array.isArray(value) ? `[${value.map(written).join(", ")}]` : written(value)}\n`;
    });
    return `\n[[${header}]]\n${pairs.join("")}`;
  };
  return [GUIDE, ...criteria.map((each) => table("criterion", each)), ...todos.map((each) => table("todo", each))].join(
    "",
  );
}

function tomlName(name: string): string {
  return /^[1-9]\d{0,8}$/.test(name) ? name : tomlString(name);
}

/** With no escapes where TOML allows that, so that a command reads as it runs. */
function tomlString(text: string): string {
  const escaped = JSON.stringify(text).replace(
    /[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
  if (!escaped.includes("\\") || /(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]|'''/u.test(text)) return escaped;
  if (text.includes("\n")) return `'''\n${text}\n'''`;
  return text.includes("'") ? `'''${text}'''` : `'${text}'`;
}
