// What the commands with `--all` share.
import type { SessionOptions } from "../control/session.js";
import { badInput } from "../kernel/errors.js";
import { outcome } from "./action.js";

/** Refuses the flags that name one project or goal, and any of `others` that is given. */
export function requireNoScope(globals: SessionOptions, others: Record<string, unknown> = {}): void {
  const { project, registry, runtimeRoot, goalId } = globals;
  const flags = { "--project": project, "--registry": registry, "--runtime-root": runtimeRoot, "--goal-id": goalId };
  const [given] = Object.entries({ ...flags, ...others }).find(([, value]) => value !== undefined) ?? [];
  if (given)
    throw badInput("bad_usage", `--all is for every project, and ${given} is for one.`, "Leave out one of them.");
}

/** A server that never answered would keep the process alive, for seconds after it has printed its result. */
export function exitOncePrinted(): void {
  setInterval(() => process.stdout.writableLength === 0 && process.exit(outcome.exitCode), 50).unref();
}
