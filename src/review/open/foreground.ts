// Runs a person's command on this terminal as a shell would, and takes the signals meanwhile.

import { type ChildProcess, spawn } from "node:child_process";
import { constants } from "node:os";
import { isatty } from "node:tty";
import type { Env } from "../../system/files.js";

const FROM_KEYS = ["SIGINT", "SIGQUIT"] as const;
const TO_END = ["SIGTERM", "SIGHUP"] as const;

export class Foreground {
  private readonly controller = new AbortController();
  /** Aborts with the name of a signal that is meant for this process, and not for the command. */
  readonly signal = this.controller.signal;
  private child?: ChildProcess;

  /** Call `release` afterwards. */
  constructor() {
    for (const name of FROM_KEYS) process.on(name, this.onKey);
    for (const name of TO_END) process.on(name, this.onEnd);
  }

  release(): void {
    for (const name of FROM_KEYS) process.off(name, this.onKey);
    for (const name of TO_END) process.off(name, this.onEnd);
  }

  /** Returns the exit code, or at once that of a signal which ends this process. Rejects if it cannot be started. */
  run(
    [program = "", ...args]: string[],
    { cwd, env, stdout }: { cwd: string; env: Env; stdout: 1 | 2 },
  ): Promise<number> {
    return new Promise<number>((resolve, reject) => {
      this.signal.addEventListener("abort", () => resolve(exitCodeOf(this.signal.reason)));
      this.child = spawn(program, args, { cwd, env, stdio: [0, stdout, 2] });
      this.child.once("error", reject).once("exit", (code, signal) => resolve(code ?? exitCodeOf(signal ?? "SIGKILL")));
    });
  }

  private readonly onKey = (name: NodeJS.Signals): void => {
    if (!this.child) this.controller.abort(name);
    // A terminal has sent it to the command as well, and many take a second one as an order to stop at once.
    else if (![0, 1, 2].some((fd) => isatty(fd))) this.child.kill(name);
  };

  private readonly onEnd = (name: NodeJS.Signals): void => {
    // An interactive shell ignores SIGTERM.
    this.child?.kill(name === "SIGTERM" && isatty(0) ? "SIGHUP" : name);
    this.controller.abort(name);
  };
}

export function exitCodeOf(signal: NodeJS.Signals): number {
  return 128 + constants.signals[signal];
}
