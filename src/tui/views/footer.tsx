import type { ReactNode } from "react";
import { formatDuration } from "../../system/duration.js";
import type { State } from "../state.js";
import { asManyAsFit, join, type Line, line, spread, truncate, widthOf, wrap } from "../text.js";
import { accent, bad, bold, dim, good } from "../theme.js";
import { type Area, Lines } from "./lines.js";
import { editBanner } from "./team-edit.js";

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

/** A notice takes the place of the keys. What lasts, such as a mistake or a running merge, stays above either. */
export function noticeLines({
  notice,
  trouble,
  teamMistake,
  edit,
  size,
  typing,
  page,
  greeting,
  job,
  now,
}: State): Line[] {
  const lines = (mark: Line, text: string): Line[] =>
    wrap(line(" ", mark, text.slice(0, NOTICE_ROWS * size.columns)), size.columns - 1, 3).slice(0, NOTICE_ROWS);
  const problem = teamMistake ?? trouble;
  const lasting = [
    problem ? lines(MARKS.refused, problem) : [],
    edit ? editBanner(edit, size.columns) : [],
    greeting && page?.kind !== "projects" ? greetingLines(greeting, size.columns) : [],
    job ? lines(MARKS.busy, `${job.text}… ${formatDuration(Math.max(0, now - job.since))}. Ctrl-x cancels.`) : [],
  ].flat();
  return [...(typing ? [] : lasting), ...(notice ? lines(MARKS[notice.tone], notice.text) : [])];
}

function greetingLines(text: string, columns: number): Line[] {
  const key = line(bold(accent("R")), " to review");
  const news = truncate(text, 2 * columns - 30);
  return wrap(line(" ", accent("▶ "), bold(news), "  ", key), columns - 1, 3);
}
