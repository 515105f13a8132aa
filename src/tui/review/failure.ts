import { tellingLines } from "../../kernel/check-output.js";
import { LoopxError } from "../../kernel/errors.js";
import type { Validation } from "../../kernel/state/model.js";
import { type Form, newForm } from "../dialog.js";
import type { Size } from "../state.js";
import { line, plain, truncate } from "../text.js";

/** Rows that a dialog needs for all but a program's output. */
const OTHER_ROWS = 13;

/** An error's first line, and then a program's output: all of it if a dialog can show that, or else what tells most. */
export function shortened(message: string, { rows, columns }: Size): string {
  const [first, ...rest] = message.trimEnd().split("\n");
  const [output, most] = [rest.filter((row) => row.trim()), Math.max(1, rows - OTHER_ROWS)];
  const kept = output.length > most ? tellingLines(output.join("\n"), most) : output;
  return [first, ...kept.map((row) => plain(truncate(line("│ ", row), columns - 4)))].join("\n");
}

/** A refusal with output is too long for the footer, and gets a dialog. Any other error is thrown again. */
export function failureDialog(title: string, error: unknown, size: Size): Form {
  if (!(error instanceof LoopxError)) throw error;
  const output = (error.details.validation as Validation | undefined)?.output_tail;
  const message = output ? `${error.message.split("\n")[0]}\n${output}` : error.message;
  if (!message.includes("\n")) throw error;
  const text = `${shortened(message, size)}\n${error.hint}`;
  return newForm({ title, text, verb: "close", fields: [], submit: () => {} });
}
