import type { DiffLine, FileDiff } from "../../kernel/history/patch.js";
import { visible } from "../../kernel/text.js";
import { cells } from "../text.js";

const TAB_STOP = 4;

/** A line as it is shown and searched. */
export function shownText({ crlf }: FileDiff, { raw }: DiffLine): string {
  const text = visible(crlf && raw.endsWith("\r") ? raw.slice(0, -1) : raw);
  if (!text.includes("\t")) return text;
  return text.replace(/([^\t]*)(\t|$)/g, (_, before: string, tab: string) =>
    tab ? before + " ".repeat(TAB_STOP - (cells(before) % TAB_STOP)) : before,
  );
}
