// The user's own pager and editor, chosen and started as git does it.
import { spawn } from "node:child_process";
import { refusal } from "../kernel/errors.js";
import type { Env } from "./files.js";
import { tryGit } from "./git.js";

/** What a shell exits with when it cannot start a program. */
export const NOT_STARTED = [126, 127];

export async function chosenProgram(cwd: string, what: "pager" | "editor"): Promise<string> {
  const { ok, stdout } = await tryGit(cwd, ["var", `GIT_${what.toUpperCase()}`]);
  if (ok && stdout) return stdout;
  throw refusal("no_program", `git knows no ${what}.`, `Name one with git config --global core.${what}`);
}

export function programFailure(what: "pager" | "editor", command: string, code: number): Error {
  const words = NOT_STARTED.includes(code) ? "could not be started" : `exited with ${code}`;
  return refusal("no_program", `Your ${what}, ${command}, ${words}.`, `See git var GIT_${what.toUpperCase()}`);
}

/** The setting is a command line that the user wrote, so a shell reads it. The arguments stay words. */
export function runUsersProgram(
  command: string,
  args: string[],
  cwd: string,
  env: Env,
  input?: string,
): Promise<number> {
  return new Promise((resolve, reject) => {
    const argv = ["-c", args.length > 0 ? `${command} "$@"` : command, command, ...args];
    const child = spawn("/bin/sh", argv, {
      cwd,
      env,
      stdio: [input === undefined ? "inherit" : "pipe", "inherit", "inherit"],
    });
    child.on("error", reject).on("exit", (code) => resolve(code ?? 0));
    // A pager that is quit early stops reading.
    child.stdin?.on("error", () => {}).end(input);
  });
}
