// Lines of styled text, measured in terminal cells. Views build these, and only `paint` makes escape sequences.
import stringWidth from "string-width";
import { printable } from "../kernel/text.js";
import { UNUSUAL } from "./glyphs.js";

export interface Style {
  /** SGR parameters, such as `32` or `38;5;208`. */
  color?: string;
  background?: string;
  bold?: boolean;
  dim?: boolean;
  italic?: boolean;
  underline?: boolean;
  inverse?: boolean;
}

export interface Span {
  text: string;
  style?: Style;
}

export type Line = Span[];
export type Part = string | Line | false | null | undefined;

const segmenter = new Intl.Segmenter();

/** Joins parts into a line. All text passes through here, and loses any control characters. */
export function line(...parts: Part[]): Line {
  const spans: Line = [];
  for (const part of parts) {
    if (typeof part !== "string") for (const span of part || []) spans.push(span);
    else if (part) spans.push({ text: inert(part) });
  }
  return spans;
}

/** A style as a function. A part's own style wins. */
export function styled(style: Style): (...parts: Part[]) => Line {
  return (...parts) =>
    line(...parts).map((span) => ({ text: span.text, style: span.style ? { ...style, ...span.style } : style }));
}

export function join(parts: Part[], separator: Part): Line {
  const present = parts.filter((part) => part && part.length > 0);
  return line(...present.flatMap((part, index) => (index > 0 ? [separator, part] : [part])));
}

export function plain(spans: Line): string {
  return spans.map(({ text }) => text).join("");
}

export function graphemes(text: string): string[] {
  return UNUSUAL.test(text) ? Array.from(segmenter.segment(text), ({ segment }) => segment) : text.split("");
}

export function cells(text: string): number {
  return UNUSUAL.test(text) ? stringWidth(text) : text.length;
}

export function widthOf(part: Part): number {
  return line(part).reduce((sum, { text }) => sum + cells(text), 0);
}

/** Cut short with an ellipsis if it is wider than this. */
export function truncate(part: Part, width: number): Line {
  const spans = line(part);
  if (split(spans, width)[1].length === 0) return spans;
  const [head] = split(spans, width - 1);
  return width < 1 ? [] : [...head, { text: "…", style: head.at(-1)?.style }];
}

/** Exactly this wide. */
export function fit(part: Part, width: number, align: "left" | "right" = "left"): Line {
  const cut = truncate(part, width);
  const gap = " ".repeat(Math.max(0, width - widthOf(cut)));
  return align === "left" ? line(cut, gap) : line(gap, cut);
}

/** One part at each end. The left one is truncated first. */
export function spread(left: Part, right: Part, width: number): Line {
  const end = truncate(right, width);
  return widthOf(end) === 0 ? fit(left, width) : fit(line(fit(left, width - widthOf(end) - 1), " ", end), width);
}

/** Two blocks of lines side by side. The left one's lines are all equally wide. */
export function beside(left: Line[], right: Line[]): Line[] {
  return left.map((row, index) => line(row, right[index]));
}

/** As many of the parts as fit, from the first. */
export function asManyAsFit(parts: Part[], separator: Part, width: number): Line {
  const whole = join(parts, separator);
  return parts.length <= 1 || widthOf(whole) <= width ? whole : asManyAsFit(parts.slice(0, -1), separator, width);
}

/** Breaks at spaces where it can. Lines after the first start with `indent` spaces. */
export function wrap(part: Part, width: number, indent = 0): Line[] {
  const lines: Line[] = [];
  for (let rest = line(part); lines.length === 0 || rest.length > 0; ) {
    const margin = lines.length > 0 ? Math.min(indent, width >> 1) : 0;
    const room = Math.max(2, width - margin);
    const [head, tail] = split(rest, room);
    const text = plain(head);
    const space = tail.length === 0 || tail[0]?.text.startsWith(" ") ? -1 : text.lastIndexOf(" ");
    const isGoodBreak = space > text.length / 3 && text.slice(0, space).trim() !== "";
    const [kept, over] = isGoodBreak ? split(rest, cells(text.slice(0, space))) : [head, tail];
    lines.push(line(" ".repeat(margin), kept));
    rest = over[0]?.text.startsWith(" ") ? split(over, 1)[1] : over;
    if (kept.length === 0) break;
  }
  return lines;
}

/** Wraps to at most this many lines, and truncates the last. */
export function atMost(count: number, text: Line, width: number): Line[] {
  if (count === 1) return [truncate(text, width)];
  const lines = wrap(truncate(text, (count + 1) * width), width);
  return lines.length <= count
    ? lines
    : [...lines.slice(0, count - 1), truncate(join(lines.slice(count - 1), " "), width)];
}

/** Text that may have several lines. */
export function paragraphs(text: string, width: number, style = line): Line[] {
  return text
    .trimEnd()
    .split("\n")
    .flatMap((each) => wrap(style(each), width));
}

/** The first `width` cells, and the rest. */
export function split(spans: Line, width: number): [Line, Line] {
  let room = Math.max(0, width);
  for (const [index, { text, style }] of spans.entries()) {
    const [length, used] = prefixWithin(text, room);
    if (length < text.length) {
      const head = length > 0 ? [{ text: text.slice(0, length), style }] : [];
      return [
        [...spans.slice(0, index), ...head],
        [{ text: text.slice(length), style }, ...spans.slice(index + 1)],
      ];
    }
    room -= used;
  }
  return [spans, []];
}

function prefixWithin(text: string, room: number): [length: number, cells: number] {
  if (!UNUSUAL.test(text.slice(0, room + 1))) return [Math.min(room, text.length), Math.min(room, text.length)];
  let [length, used] = [0, 0];
  // Segmenting costs as much as the text is long, and only its start can fit.
  for (const { segment } of segmenter.segment(text.slice(0, (room + 2) * 16))) {
    const next = used + cells(segment);
    if (next > room) break;
    [length, used] = [length + segment.length, next];
  }
  return [length, used];
}

function inert(text: string): string {
  if (!UNUSUAL.test(text)) return text;
  return printable(text.replace(/\r?\n|[\r\u2028\u2029]/g, " ").replaceAll("\t", "  "));
}
