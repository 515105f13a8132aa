import { parse, TomlError } from "smol-toml";
import * as z from "zod/mini";
import type { LoopxError } from "../kernel/errors.js";
import { firstProblem, type KeyPath, type Problem, problemError } from "./schema-errors.js";

export interface TomlSource {
  /** The file's name in error messages. */
  name: string;
  text: string;
  errorCode: string;
}

/** Parses a TOML file against a schema. Any mistake is reported with its line and a next step. */
export function parseToml<Schema extends z.core.$ZodType>(source: TomlSource, schema: Schema): z.infer<Schema> {
  let value: unknown;
  try {
    value = parse(source.text);
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    const cause = (error.message.split("\n")[0] ?? "").replace(/^Invalid TOML document: /, "");
    const hint = syntaxHint(source.text.split("\n")[error.line - 1] ?? "");
    throw problemError(source.errorCode, `${source.name}:${error.line}`, { cause, hint });
  }
  const result = z.safeParse(schema, value);
  if (result.success) return result.data;
  throw tomlError(source, firstProblem(schema, value, result.error.issues));
}

export function tomlError(source: TomlSource, problem: Problem): LoopxError {
  return problemError(source.errorCode, `${source.name}:${lineOf(source.text, problem.path)}`, problem);
}

function syntaxHint(line: string): string {
  if (/[“”‘’]/.test(line)) return 'Use straight quotes: "text".';
  if (line.includes("\u00a0")) return "Replace the no-break space in this line with a plain one.";
  return `Fix this line, which is not valid TOML: ${line.trim().slice(0, 80)}`;
}

/** The parser keeps no positions, so this finds the line that matches the longest prefix of the path. */
function lineOf(text: string, path: KeyPath): number {
  const seen = new Map<string, number>();
  const split = (name: string): string[] => name.split(".").map((part) => part.trim().replace(/^["']|["']$/g, ""));
  let table: KeyPath = [];
  let best = { line: 1, depth: 0 };
  text.split("\n").forEach((line, index) => {
    const [, brackets, header] = /^\s*(\[\[?)([\w\s."'-]+)\]/.exec(line) ?? [];
    const key = /^\s*([\w."'-]+)\s*=/.exec(line)?.[1];
    if (header) {
      seen.set(header, (seen.get(header) ?? -1) + 1);
      table = brackets === "[[" ? [...split(header), seen.get(header) ?? 0] : split(header);
    }
    if (!header && !key) return;
    const here = key ? [...table, ...split(key)] : table;
    const depth = Math.min(here.length, path.length);
    if (depth > best.depth && here.slice(0, depth).every((step, n) => step === path[n]))
      best = { line: index + 1, depth };
  });
  return best.line;
}

/** Throws an error that names the line of this key. */
export type Fail = (key: string, cause: string, hint: string) => never;
