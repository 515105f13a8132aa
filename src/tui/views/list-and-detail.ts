// A list, with the selected entry in full beside it or below it.

import { beside, type Line, type Part } from "../text.js";
import { dim } from "../theme.js";
import type { Area } from "./lines.js";
import { panelLines } from "./panel.js";

/** From this width the details are beside the list. */
const WIDE = 110;

/** `share` is the most of the width, or else of the height, that the list takes. */
export function splitArea({ width, height }: Area, rows: number, share: number): { list: Area; detail: Area } {
  if (width >= WIDE) {
    const left = Math.floor(width * share);
    return { list: { width: left, height }, detail: { width: width - left, height } };
  }
  const list = height < 9 ? height : Math.min(rows + 2, Math.max(4, Math.floor(height * share)));
  return { list: { width, height: list }, detail: { width, height: height - list } };
}

export function withDetail(
  list: Line[],
  { whole, detail }: { whole: Area; detail: Area },
  title: Part,
  { lines, top, height }: { lines: Line[]; top: number; height: number },
): Line[] {
  const note = lines.length > height && dim("J K scroll");
  const panel = panelLines({ ...detail, title, note, lines: lines.slice(top), scroll: { top, total: lines.length } });
  return whole.width >= WIDE ? beside(list, panel) : [...list, ...panel];
}
