import type { Todo } from "../kernel/model.js";
import { redact } from "../kernel/privacy.js";
import { clip, oneLine, printable } from "../kernel/text.js";
import type { Station } from "./station.js";

const SUBJECT_BYTES = 72;

/** The todo as the subject, the evidence as the body, and trailers that lead back to the kernel. */
export function commitMessage({ session, lane }: Station, todo: Todo, evidence: string | undefined): string {
  const text = printable(todo.text).trim();
  const subject = clip(oneLine(text.split("\n")[0] ?? ""), SUBJECT_BYTES);
  const body = [subject !== text && clip(text, 2000), evidence && redact(printable(evidence), session.privatePaths)];
  const trailers = [
    `Loopx-Kernel: ${session.project.settings.kernel_id}/${session.goalId}`,
    `Loopx-Todo: ${todo.id}`,
    `Loopx-Lane: ${lane.id}`,
  ];
  return `${[subject, ...body, trailers.join("\n")].filter(Boolean).join("\n\n")}\n`;
}
