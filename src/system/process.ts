import { spawn } from "node:child_process";
import { setTimeout as delay } from "node:timers/promises";
import { tail } from "../kernel/text.js";
import { timerDelay } from "./duration.js";
import type { Env } from "./files.js";
import { randomWord } from "./ids.js";
import { markNamed, ProcessTree, sendSignal } from "./process-tree.js";

const INTERRUPT_GRACE_MS = 3000;
const DRAIN_MS = 1000;
/** More than the kernel keeps, so that a secret at the cut is still whole when it is redacted. */
const TAIL_CHARACTERS = 16_000;

export interface ProcessSpec {
  argv: string[];
  cwd: string;
  env: Env;
  /** Written to stdin, which is then closed. */
  input?: string;
  timeoutMs?: number;
  signal?: AbortSignal;
  /** Stop it with SIGINT first, for programs that then report what they used. */
  interruptFirst?: boolean;
  /** End it at once if this process is killed, for programs that would go on spending money. */
  tethered?: boolean;
  /** Give it this terminal instead of pipes. */
  attached?: boolean;
  onStdout?(text: string): void;
  onStderr?(text: string): void;
}

export interface ProcessResult {
  /** `null` if a signal ended it, or it never started. */
  exitCode: number | null;
  cutShort?: "timeout" | "aborted" | "not_started";
  /** The end of stdout and stderr together. */
  output: string;
}

/** Runs a program by argv. However it ends, nothing that it started is left running. */
export async function runProcess(spec: ProcessSpec): Promise<ProcessResult> {
  if (spec.signal?.aborted) return { exitCode: null, cutShort: "aborted", output: "" };
  const [program = "", ...args] = spec.argv;
  const mark = markNamed(`${process.pid}_${randomWord()}`);
  const result: ProcessResult = { exitCode: null, output: "" };
  const notStarted = (error: unknown): ProcessResult => ({
    exitCode: null,
    cutShort: "not_started",
    output: `${program}: ${String(error)}`,
  });
  let child: ReturnType<typeof spawn>;
  try {
    const stdio = spec.attached ? "inherit" : "pipe";
    child = spawn(program, args, { cwd: spec.cwd, env: { ...spec.env, [mark]: "1" }, detached: !spec.attached, stdio });
  } catch (error) {
    return notStarted(error);
  }
  const { pid } = child;
  if (pid === undefined) return new Promise((resolve) => child.once("error", (error) => resolve(notStarted(error))));

  if (spec.tethered) tether(pid, { ...spec.env, [mark]: "1" });
  const exited = new Promise<number | null>((resolve) => child.once("exit", resolve));
  const closed = new Promise((resolve) => child.once("close", resolve));
  const within = (work: Promise<unknown>, ms: number): Promise<unknown> =>
    Promise.race([work, delay(ms, undefined, { ref: false })]);
  for (const [stream, listener] of [
    [child.stdout, spec.onStdout],
    [child.stderr, spec.onStderr],
  ] as const) {
    stream?.setEncoding("utf8").on("data", (text: string) => {
      result.output = tail(result.output + text, TAIL_CHARACTERS);
      listener?.(text);
    });
  }
  // A program need not read its input.
  child.stdin?.on("error", () => {}).end(spec.input);

  const tree = new ProcessTree(mark, spec.attached ? undefined : pid);
  const stop = async (why: "timeout" | "aborted"): Promise<void> => {
    if (result.cutShort) return;
    result.cutShort = why;
    tree.members();
    if (spec.interruptFirst) {
      sendSignal(pid, "SIGINT");
      await within(exited, INTERRUPT_GRACE_MS);
    }
    await tree.end();
  };
  const abort = (): void => void stop("aborted");
  const deadline =
    spec.timeoutMs === undefined ? undefined : setTimeout(() => void stop("timeout"), timerDelay(spec.timeoutMs));
  spec.signal?.addEventListener("abort", abort);

  result.exitCode = await exited;
  clearTimeout(deadline);
  spec.signal?.removeEventListener("abort", abort);
  await tree.end();
  await within(closed, DRAIN_MS);
  child.stdout?.destroy();
  child.stderr?.destroy();
  return result;
}

/** Starts a shell whose input closes only when this process dies, and which then ends a process group. */
function tether(group: number, env: Env): void {
  const args = ["-c", `read -r _; kill -s TERM -- -${group}`];
  spawn("/bin/sh", args, { cwd: "/", env, detached: true, stdio: ["pipe", "ignore", "ignore"] }).on("error", () => {});
}

/** Turns chunks into lines. A line longer than `maxLength` is dropped, so that a flood cannot fill memory. */
export function lineSplitter(
  onLine: (line: string) => void,
  maxLength = 8_000_000,
): { push(text: string): void; flush(): void } {
  let pending: string | undefined = "";
  const flush = (): void => {
    if (pending) onLine(pending);
    pending = "";
  };
  const push = (text: string): void => {
    text.split("\n").forEach((part, index) => {
      if (index > 0) flush();
      pending = pending === undefined || pending.length + part.length > maxLength ? undefined : pending + part;
    });
  };
  return { push, flush };
}
