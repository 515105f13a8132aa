// Finds the lines of a diff that a comment is about.

import { badInput, refusal } from "../../kernel/errors.js";
import { type DiffLine, type FileDiff, numberOn } from "../../kernel/history/patch.js";
import { label, shortId } from "../../kernel/state/todo.js";
import { clip, headline, listOf, plural } from "../../kernel/text.js";

const CONTEXT_LINES = 2;
const MOST_QUOTED = 60;
const LINE_BYTES = 400;

/** With no `file` it is the whole change, and with no `line` the whole file. */
export interface Place {
  /** As the diff names it. */
  file?: string;
  line?: number;
  /** The last line, if it is about several. */
  end_line?: number;
  /** `old` is for a line that the change removes, which has its number from before. */
  side?: "old" | "new";
  /** The lines as they were when the comment was made. loopx fills it in. */
  quote?: string;
}

/** Reads FILE, FILE:LINE or FILE:LINE-LINE. */
export function parsePlace(at: string): Place {
  // An editor or a compiler may add a column.
  const [, file = at, first, last] = /^(.+?):(\d{1,9})(?:-(\d{1,9})|:\d+)?$/s.exec(at) ?? [];
  const [line, end_line] = [first, last].map((digits) => (digits === undefined ? undefined : Number(digits)));
  if (file === "" || line === 0 || (end_line ?? Infinity) < (line ?? 0)) {
    const hint = "Write it like src/app.ts:12 or src/app.ts:12-20.";
    throw badInput("bad_place", `${JSON.stringify(clip(at, 200))} names no lines of a file.`, hint);
  }
  return { file, line, end_line };
}

export function describePlace({ file, line, end_line, side }: Place): string {
  if (file === undefined) return "the whole change";
  return `${file}${line ? `:${line}` : ""}${end_line ? `-${end_line}` : ""}${side === "old" ? " (before the change)" : ""}`;
}

/** Refuses a place that the todo's diff does not show. `paths` are what its file may mean, likeliest first. */
export function findPlace(todoId: string, files: FileDiff[], paths: string[], place: Place): Place {
  const name = label(todoId);
  const named = paths.map((path) => files.filter((file) => file.path === path || file.from === path));
  // A file is there twice if the todo's commits could not be shown as one. The later is nearer to today's code.
  const matches = named.find((found) => found.length > 0)?.reverse() ?? [];
  const [latest] = matches;
  if (!latest) {
    const changed = [...new Set(files.map((file) => file.path))];
    const hint = changed.length > 0 ? `It changes ${listOf(changed)}.` : "It has no changes to show.";
    throw refusal("not_in_diff", `${headline(place.file ?? "", 200)} is not in the diff of ${name}.`, hint);
  }
  const { line, end_line = line } = place;
  if (line === undefined || end_line === undefined) return { file: latest.path };

  const isDeleted = latest.hunks.flatMap(({ lines }) => lines).every(({ sign }) => sign === "-");
  const side = place.side ?? (isDeleted ? "old" : "new");
  for (const { path: file, hunks: parts } of matches) {
    const hunks = parts.map(({ lines }) => lines);
    const rows = hunks.flat();
    const [first, last] = [line, end_line].map((number) => rows.findIndex((row) => numberOn(row, side) === number));
    if (first === undefined || last === undefined || first < 0 || last < first) continue;
    const quote = quoted(hunks, new Set(rows.slice(first, last + 1)), side);
    return { file, line, end_line: end_line > line ? end_line : undefined, side, quote };
  }
  const shown = latest.hunks.flatMap(({ lines }) => {
    const numbers = lines.flatMap((row) => numberOn(row, side) ?? []);
    return [...new Set([numbers[0], numbers.at(-1)])].join("-") || [];
  });
  const where = describePlace({ ...place, file: latest.path });
  const hint = `${shown.length > 0 ? `It shows lines ${listOf(shown, 8)}` : "It shows no lines of that file"}: loopx todo diff ${shortId(todoId)}`;
  throw refusal("not_in_diff", `${headline(where, 200)} is not in the diff of ${name}.`, hint);
}

/** The chosen lines, marked with `>`, and a few around them. All that is left out shows as `…`. */
function quoted(hunks: DiffLine[][], chosen: Set<DiffLine>, side: "old" | "new"): string {
  const parts = hunks.flatMap((hunk) => {
    const [first, last] = [hunk.findIndex((row) => chosen.has(row)), hunk.findLastIndex((row) => chosen.has(row))];
    return first < 0 ? [] : [hunk.slice(Math.max(0, first - CONTEXT_LINES), last + 1 + CONTEXT_LINES)];
  });
  const width = String(parts.flat().findLast((row) => numberOn(row, side))?.[side]).length;
  const text = (row: DiffLine): string =>
    `${chosen.has(row) ? ">" : " "} ${String(numberOn(row, side) ?? "").padStart(width)} ${row.sign}${clip(row.raw, LINE_BYTES)}`.trimEnd();
  const lines = parts.flatMap((rows, index) => [...(index > 0 ? ["…"] : []), ...rows.map(text)]);
  const extra = lines.length - MOST_QUOTED;
  if (extra > 1) lines.splice(MOST_QUOTED / 2, extra, `… ${plural(extra, "more line")}`);
  return lines.join("\n").replaceAll("\0", "");
}
