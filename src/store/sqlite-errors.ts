import { LoopxError, messageOf, refusal } from "../kernel/errors.js";

const RESTORE = "Bring back the latest backup with loopx state restore";

export function damaged(path: string, cause: string): LoopxError {
  return refusal("kernel_damaged", `The kernel at ${path} is damaged: ${cause}.`, RESTORE);
}

export function missing(path: string): LoopxError {
  return refusal("kernel_missing", `This project is connected, but its kernel at ${path} is gone.`, RESTORE);
}

export function replaced(path: string): LoopxError {
  return refusal("kernel_replaced", `The kernel at ${path} was replaced while it was open.`, "Start this again.");
}

/** Puts a failure of SQLite in words that say what to do. */
export function explain(error: unknown, path: string): unknown {
  if (error instanceof LoopxError) return error;
  const cause = messageOf(error);
  if (/malformed|not a database|no such (table|column)/.test(cause)) return damaged(path, cause);
  if (/disk is full|disk I\/O error/.test(cause)) {
    return refusal(
      "disk_full",
      `The kernel at ${path} cannot be written: ${cause}.`,
      "Nothing was changed. Free some disk space and try again.",
    );
  }
  if (/readonly database|unable to open/.test(cause)) {
    return refusal(
      "kernel_read_only",
      `The kernel at ${path} cannot be written: ${cause}.`,
      "Make that file and its folder writable.",
    );
  }
  if (/database is locked/.test(cause)) {
    return refusal(
      "kernel_busy",
      `Another process has kept ${path} locked.`,
      "Look for a suspended loopx command, and resume or end it.",
    );
  }
  return error;
}
