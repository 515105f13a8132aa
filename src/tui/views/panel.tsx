import type { ReactNode } from "react";
import { fit, type Line, line, type Part, truncate, widthOf, wrap } from "../text.js";
import { accent, bold, dim, type Tone } from "../theme.js";
import { type Area, Lines } from "./lines.js";

interface PanelProps extends Area {
  title: Part;
  lines: Line[];
  /** At the right end of the top border. */
  note?: Part;
  /** In the bottom border. */
  caption?: Part;
  /** The colour of a panel that has the focus. */
  tone?: Tone;
  /** The lines reach the borders. */
  flush?: boolean;
  /** The visible range of a longer list, for the scroll bar. */
  scroll?: { top: number; total: number };
}

export function Panel(props: PanelProps): ReactNode {
  return <Lines width={props.width} height={props.height} lines={panelLines(props)} />;
}

export function panelLines({ width, height, title, lines, note, caption, tone, flush, scroll }: PanelProps): Line[] {
  const [border, rows, margin] = [tone ?? dim, height - 2, flush ? "" : " "];
  if (rows < 1) return [];
  const thumb = scroll && scroll.total > rows ? Math.max(1, Math.round((rows * rows) / scroll.total)) : 0;
  const thumbTop = scroll && thumb ? Math.round((scroll.top / (scroll.total - rows)) * (rows - thumb)) : 0;
  const body = Array.from({ length: rows }, (_, row) => {
    const edge = border(row >= thumbTop && row < thumbTop + thumb ? "┃" : "│");
    return line(border("│"), margin, fit(lines[row], width - 2 - 2 * margin.length), margin, edge);
  });
  const top = line(border("╭"), rule(width - 2, border, bold(tone ? tone(title) : title), note), border("╮"));
  const bottom = line(border("╰"), rule(width - 2, border, caption), border("╯"));
  return [top, ...body, bottom];
}

/** The room for text in a panel. */
export function inside({ width, height }: Area): Area {
  return { width: width - 4, height: Math.max(0, height - 2) };
}

/** A length of border, with text at its ends. The note is dropped if there is no room for it. */
export function rule(width: number, border: Tone, title?: Part, note?: Part): Line {
  const start = widthOf(title) > 0 ? line(" ", truncate(title, width - 3), " ") : [];
  const end = widthOf(note) > 0 ? line(" ", note, " ", border("─")) : [];
  const gap = width - widthOf(start) - widthOf(end);
  return gap > 0 || end.length === 0
    ? line(start, border("─".repeat(Math.max(0, gap))), end)
    : rule(width, border, title);
}

/** The first row to show, so that the row at `index` stays near the middle. */
export function topFor(index: number, total: number, height: number): number {
  return Math.max(0, Math.min(index - Math.floor((height - 1) / 2), total - height));
}

/** What an empty panel says. A key in braces, such as `{n}`, stands out. */
export function advice(text: string, width = Infinity): Line[] {
  const parts = text.split(/\{(.+?)\}/).map((piece, index) => (index % 2 ? bold(accent(piece)) : dim(piece)));
  return wrap(line(...parts), width);
}
