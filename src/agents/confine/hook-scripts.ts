import { type Env, homeOf } from "../../system/files.js";

const SCRIPT = /(?:^|[\s"'])((?:~|\$HOME|\$\{HOME\})?"?\/[^\s"';|&]+\.(?:[cm]?[jt]s|(?:ba|z)?sh|py|rb|pl))\b/g;

/** The scripts that a table of the user's hooks names. They run inside the sandbox, so they must be seen there. */
export function hookScripts(hooks: unknown, env: Env): string[] {
  return commandsIn(hooks)
    .flatMap((command) => [...command.matchAll(SCRIPT)])
    .map(([, path = ""]) => path.replace(/^[^/]+/, (start) => (start === '"' ? "" : homeOf(env))));
}

function commandsIn(value: unknown): string[] {
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, each]) => (key === "command" ? String(each) : commandsIn(each)));
}
