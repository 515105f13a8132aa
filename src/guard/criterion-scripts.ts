import { relative } from "node:path";
import { CheckChanges } from "./check-changes.js";
import { isNamedLikeCheck } from "./conventions.js";
import type { Diff } from "./diff.js";

/**
 * The scripts and settings that decide a criterion's command, and that a change edits. A script whose exit code is the
 * verdict may be the product itself, so this is reason to look and never to refuse, and a new one counts only by its name.
 */
export async function changedScripts(diff: Diff, command: string): Promise<string[]> {
  const added = diff.files.flatMap(({ path, before }) => (before ? [] : relative(diff.repository.subfolder, path)));
  const { definitions } = await CheckChanges.of(diff, [command]);
  // Conventions make some files checks whatever runs them.
  const { definitions: anyway } = await CheckChanges.of(diff, []);
  return definitions.filter((name) => !anyway.includes(name) && (!added.includes(name) || isNamedLikeCheck(name)));
}
