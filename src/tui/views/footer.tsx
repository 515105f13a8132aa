import type { ReactNode } from "react";
import type { State } from "../state.js";
import { asManyAsFit, join, type Line, line, spread, widthOf, wrap } from "../text.js";
import { accent, bad, bold, dim, good } from "../theme.js";
import { type Area, Lines } from "./lines.js";

const NOTICE_ROWS = 3;
const MARKS = { done: good("✓ "), busy: accent("◌ "), refused: bad("✗ ") };

export interface Hint {
  key: string;
  word: string;
  /** It stays at the right end when the others are cut short. */
  pinned?: boolean;
}

export function Footer({ hints, notice = [], ...area }: Area & { hints: Hint[]; notice?: Line[] }): ReactNode {
  const shown = (pinned: boolean): Line[] =>
    hints
      .filter((hint) => Boolean(hint.pinned) === pinned)
      .map(({ key, word }) => line(bold(accent(key)), dim(` ${word}`)));
  const end = join(shown(true), "  ");
  const keys = spread(line(" ", asManyAsFit(shown(false), "  ", area.width - widthOf(end) - 4)), end, area.width - 1);
  return <Lines {...area} lines={[...notice, keys].slice(0, area.height)} />;
}

/** A notice takes the place of the keys. Lasting trouble stands above them. */
export function noticeLines({ notice, trouble, size }: State): Line[] {
  const lines = (mark: Line, text: string): Line[] =>
    wrap(line(" ", mark, text.slice(0, NOTICE_ROWS * size.columns)), size.columns - 1, 3).slice(0, NOTICE_ROWS);
  if (notice) return lines(MARKS[notice.tone], notice.text);
  return trouble ? lines(MARKS.refused, trouble) : [];
}
