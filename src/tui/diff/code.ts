// The colours of a diff's lines. They are worked out a stretch at a time, when it first comes on the screen.

import type { DiffLine, FileDiff, Hunk } from "../../kernel/history/patch.js";
import type { Line, Style } from "../text.js";
import { coloured } from "./syntax.js";
import { shownText } from "./visible.js";
import { changedWords, type Range } from "./words.js";

const STRETCH = 400;
const REMOVED: Style = { color: "31" };
const ADDED: Style = { color: "32" };

const known = new WeakMap<DiffLine, Line>();

/** With no background to tell them apart, removed lines are all red, and unchanged lines are dim. */
export function codeOf(file: FileDiff, hunk: Hunk, index: number): Line {
  const wanted = hunk.lines[index];
  if (!wanted) return [];
  const start = index - (index % STRETCH);
  if (!known.has(wanted)) colourStretch(file, hunk.lines.slice(start, start + STRETCH));
  return known.get(wanted) ?? [];
}

/** A line with these ranges in another style. */
export function marked(spans: Line, ranges: Range[], mark: Style): Line {
  let offset = 0;
  return spans.flatMap(({ text, style }) => {
    const [start, pieces]: [number, Line] = [offset, []];
    let at = 0;
    offset += text.length;
    for (const [from, to] of ranges.filter(([from, to]) => from < offset && to > start)) {
      pieces.push({ text: text.slice(at, Math.max(at, from - start)), style });
      pieces.push({ text: text.slice(Math.max(at, from - start), to - start), style: mark });
      at = to - start;
    }
    return [...pieces, { text: text.slice(at), style }].filter((piece) => piece.text !== "");
  });
}

function colourStretch(file: FileDiff, lines: DiffLine[]): void {
  const textsOf = (some: DiffLine[]): string[] => some.map((line) => shownText(file, line));
  const kept = lines.filter(({ sign }) => sign !== "-");
  const syntax = new Map(coloured(file.path, textsOf(kept)).map((spans, index) => [kept[index], spans]));
  const words = new Map<DiffLine | undefined, Range[]>();
  const signs = lines.map(({ sign }) => sign).join("");
  for (const { 0: all, 1: minus = "", index } of signs.matchAll(/(-+)\++/g)) {
    const run = textsOf(lines.slice(index, index + all.length));
    for (const [at, ranges] of changedWords(run.slice(0, minus.length), run.slice(minus.length)).entries())
      words.set(lines[index + at], ranges);
  }
  for (const line of lines) {
    const base = { "-": REMOVED, "+": ADDED, " ": { dim: true, bold: false } }[line.sign];
    const spans = (syntax.get(line) ?? [{ text: shownText(file, line) }]).map(({ text, style }) => ({
      text,
      style: line.sign === " " ? { ...style, ...base } : { ...base, ...style, dim: false },
    }));
    known.set(line, marked(spans, words.get(line) ?? [], { ...base, inverse: true }));
  }
}
