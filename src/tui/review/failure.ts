import { LoopxError } from "../../kernel/errors.js";
import { type Form, newForm } from "../dialog.js";
import type { Size } from "../state.js";
import { line, plain, truncate } from "../text.js";

/** Rows that a dialog needs for all but a program's output. */
const OTHER_ROWS = 13;

/** A message whose first line is followed by a program's output, with as much of its end as a dialog can show. */
export function shortened(message: string, { rows, columns }: Size): string {
  const [first, ...output] = message.trimEnd().split("\n");
  const kept = output.filter((row) => row.trim()).slice(-Math.max(1, rows - OTHER_ROWS));
  return [first, ...kept.map((row) => plain(truncate(line("│ ", row), columns - 4)))].join("\n");
}

/** A refusal with output is too long for the footer, and gets a dialog. Any other error is thrown again. */
export function failureDialog(title: string, error: unknown, size: Size): Form {
  if (!(error instanceof LoopxError) || !error.message.includes("\n")) throw error;
  const text = `${shortened(error.message, size)}\n${error.hint}`;
  return newForm({ title, text, verb: "close", fields: [], submit: () => {} });
}
