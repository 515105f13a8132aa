import { inScope } from "../kernel/turn/scopes.js";
import { isCheckConfig, isTestFile } from "./conventions.js";
import type { Reach } from "./validator-reach.js";

/** A `runner` is a script that the validator runs, and whose name does not tell whether it is a check or the code. */
export type Role = "test" | "definition" | "runner";

/** Undefined for code. `path` is from the repository's root, and `local` from the project's folder. */
export function roleOf(path: string, local: string, reach: Reach, checkPaths: string[]): Role | undefined {
  if (isCheckConfig(local, reach.words)) return "definition";
  if (isTestFile(local)) return "test";
  const isCheck = reach.files.get(path);
  if (inScope(local, checkPaths)) return isCheck === undefined ? "test" : "definition";
  if (isCheck === undefined) return undefined;
  return isCheck ? "definition" : "runner";
}
