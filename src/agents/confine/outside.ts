// What Codex and Claude Code share for running outside the sandbox, with all that they start inside.
import { isAbsolute, join, resolve } from "node:path";
import { envArgv, type OpenSandbox } from "../../sandbox/open-sandbox.js";
import { accessTo, existing } from "../../sandbox/paths.js";
import { RELAY_VARIABLE } from "../../sandbox/relay/protocol.js";
import { type Env, findProgram, writePrivateFile } from "../../system/files.js";
import { quote, shellLine } from "../../system/shell.js";
import type { AgentRequest } from "../adapter.js";

export type Confined = AgentRequest & { sandbox: OpenSandbox };

/** Variables that say where to find programs and libraries, or what to run at the start. */
const SEARCH_PATH = /^(PATH|NODE_PATH|PYTHONPATH|PERL5LIB|RUBYLIB|(LD|DYLD)_\w+)$/;
const STARTUP = /^(NODE_OPTIONS|BUN_OPTIONS|BASH_ENV|ENV|ZDOTDIR|PYTHONHOME)$/;

export function isConfined(request: AgentRequest): request is Confined {
  return request.sandbox !== undefined;
}

export function isWritable(sandbox: OpenSandbox, path: string): boolean {
  return [resolve(path), ...existing([path])].some((each) => accessTo(sandbox, each) === "writable");
}

/** The environment of the CLI itself, in which nothing leads to code that a confined command could have written. */
export function outsideEnv({ env, sandbox }: Confined): Env {
  const isSafe = (path: string): boolean => isAbsolute(path) && !isWritable(sandbox, path);
  const clean = (name: string, value: string): string | undefined => {
    if (SEARCH_PATH.test(name)) return value.split(":").filter(isSafe).join(":") || undefined;
    if (!STARTUP.test(name)) return value;
    // A module's bare name is looked up in the lane's folder.
    const loadsCode = /(^|\s)(-r|--(require|import|preload|(experimental-)?loader))\b/.test(value);
    return (name.endsWith("_OPTIONS") ? !loadsCode : isSafe(value)) ? value : undefined;
  };
  return Object.fromEntries(Object.entries(env).map(([name, value]) => [name, value && clean(name, value)]));
}

/**
 * Writes a program that runs its last argument with bash inside the sandbox, and returns its path. Only loopx's
 * own hooks and the lines in `unconfined` run outside. `edit` is a line of sh that may change `$line`.
 */
export function writeConfiningShell(request: Confined, unconfined: string[], edit = ""): string {
  const outside = outsideEnv(request);
  const restored = Object.entries(request.env).filter(([name, value]) => outside[name] !== value);
  const variables = { ...Object.fromEntries(restored), SHELL: request.env.SHELL, CLAUDE_CODE_SHELL_PREFIX: undefined };
  const argv = [...request.sandbox.prefix, ...envArgv(variables), findProgram("bash", outside) ?? "/bin/sh", "-c"];
  const lines = [
    "#!/bin/sh",
    "for line; do :; done",
    ...[...(request.ownHooks ?? []), ...unconfined].map(
      (line) => `[ "$line" = ${quote(line)} ] && exec /bin/sh -c "$line"`,
    ),
    edit,
    `exec ${shellLine(argv)} "$line"\n`,
  ];
  // The run's own folder is read-only inside, and its path has nothing of the project's name, which a CLI may split.
  const path = join(request.env[RELAY_VARIABLE] ?? request.laneFolder, "loopx-confine");
  writePrivateFile(path, lines.join("\n"), { mode: 0o700 });
  return path;
}
