import { printable } from "../kernel/text.js";

/** The common wide characters. An exact measure would take longer to load than a board command takes to run. */
const WIDE = /[\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\uff00-\uff60\u{1f300}-\u{1faff}]/u;
/** A wide character may end a line anywhere, and other text only at a space. */
const WORDS = new RegExp(` *(?:${WIDE.source}|(?:(?!${WIDE.source})[^ ])+)`, "gu");

/** The width to write prose at: the terminal's, within what reads well, or else 80. */
export function proseWidth(): number {
  return Math.min(Math.max(process.stdout.columns || 80, 40), 100);
}

export function widthOf(text: string): number {
  let width = 0;
  for (const character of text) width += WIDE.test(character) ? 2 : 1;
  return width;
}

/** Breaks a text at spaces. A word that is too long, such as a URL, is left whole so that it can be copied. */
export function wrap(text: string, width: number, first: string, rest = " ".repeat(first.length)): string {
  const rows: string[] = [];
  for (const paragraph of printable(text).replaceAll("\t", "  ").trim().split("\n")) {
    let row = rows.length === 0 ? first : rest;
    for (const [index, word] of (paragraph.match(WORDS) ?? []).entries()) {
      if (index > 0 && widthOf(row + word) > width) {
        rows.push(row);
        row = rest + word.trimStart();
      } else row += word;
    }
    rows.push(row.trimEnd());
  }
  return rows.join("\n");
}

/** Cuts one line to a width. */
export function fit(text: string, width: number): string {
  if (widthOf(text) <= width) return text;
  let kept = "";
  for (const character of text) {
    if (widthOf(kept + character) >= width) break;
    kept += character;
  }
  return `${kept.trimEnd()}…`;
}
