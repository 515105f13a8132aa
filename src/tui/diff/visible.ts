import type { DiffLine, FileDiff } from "../../kernel/history/patch.js";
import { cells } from "../text.js";

const TAB_STOP = 4;
// biome-ignore lint/suspicious/noControlCharactersInRegex: these are the characters to spell out
const UNSEEN = /[\x00-\x08\x0a-\x1f\x7f-\x9f\u00ad\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff]/g;

/** Spells out what a terminal would act on or hide. Dropping it would keep it from the reviewer. */
export function visible(text: string): string {
  return text.replace(UNSEEN, (character) => {
    const code = character.charCodeAt(0);
    return code < 0x80 ? `^${String.fromCharCode(code ^ 0x40)}` : `<${code.toString(16).padStart(4, "0")}>`;
  });
}

/** A line as it is shown and searched. */
export function shownText({ crlf }: FileDiff, { raw }: DiffLine): string {
  const text = visible(crlf && raw.endsWith("\r") ? raw.slice(0, -1) : raw);
  if (!text.includes("\t")) return text;
  return text.replace(/([^\t]*)(\t|$)/g, (_, before: string, tab: string) =>
    tab ? before + " ".repeat(TAB_STOP - (cells(before) % TAB_STOP)) : before,
  );
}
