import { printable, tail } from "../kernel/text.js";
import type { ProcessResult } from "../system/process.js";
import type { AgentEnding } from "./adapter.js";

/** How a run ended, going by its process alone. */
export function endingOf(program: string, { exitCode, cutShort, output }: ProcessResult): AgentEnding {
  if (cutShort === "aborted") return { kind: "interrupted" };
  if (cutShort === "timeout") return { kind: "timeout" };
  if (cutShort === "not_started") return { kind: "unusable", reason: `Cannot start ${output}` };
  if (exitCode === 0) return { kind: "finished" };
  const how = exitCode === null ? "was ended by a signal" : `exited with code ${exitCode}`;
  return { kind: "failed", reason: `${program} ${how}.`, output: printable(output).trim() };
}

/** Evidence for a program whose exit is its report: its last line, which is short enough not to be a transcript. */
export function evidenceOf(program: string, { output }: ProcessResult): string {
  const lastLine = printable(output).trim().split("\n").at(-1) ?? "";
  return `${program} exited with code 0${lastLine ? `: ${tail(lastLine, 300)}` : "."}`;
}
