// A diff as the list of things that the cursor stops on.

import type { DiffLine, FileDiff, Hunk } from "../../kernel/history/patch.js";
import type { Comment } from "../../review/comments.js";

export interface LineItem {
  kind: "line";
  file: FileDiff;
  hunk: Hunk;
  /** Its place in the hunk. */
  index: number;
  line: DiffLine;
  /** A comment is about it. */
  commented?: boolean;
}

export type Item =
  | LineItem
  | { kind: "summary"; file?: undefined }
  /** A flag or a caveat, or with no glyph the start of the agent's account. */
  | { kind: "remark"; file?: undefined; glyph?: string; text: string }
  | { kind: "file"; file: FileDiff }
  | { kind: "hunk"; file: FileDiff; hunk: Hunk }
  /** `index` is its place among the todo's comments. */
  | { kind: "comment"; file?: FileDiff; comment: Comment; index: number };

export type Remark = Extract<Item, { kind: "remark" }>;

export function itemsOf(files: FileDiff[], remarks: Remark[], comments: Comment[]): Item[] {
  const unplaced = new Set(comments.map((comment, index) => ({ kind: "comment" as const, comment, index })));
  const body: Item[] = [];
  for (const file of files) {
    const own = [...unplaced].filter(({ comment }) => comment.file === file.path || comment.file === (file.from ?? ""));
    const place = (belongs: (comment: Comment) => boolean): void => {
      for (const item of own) if (belongs(item.comment) && unplaced.delete(item)) body.push({ ...item, file });
    };
    body.push({ kind: "file", file });
    place((comment) => comment.line === undefined);
    for (const hunk of file.hunks) {
      if ((hunk.lines[0]?.new ?? 0) > 1) body.push({ kind: "hunk", file, hunk });
      for (const [index, line] of hunk.lines.entries()) {
        const commented = own.length > 0 && own.some(({ comment }) => covers(comment, line));
        body.push({ kind: "line", file, hunk, index, line, commented });
        if (commented) place((comment) => numberOn(comment.side, line) === (comment.end_line ?? comment.line));
      }
    }
  }
  // A comment whose lines a running lane has changed since is shown with those on the whole change.
  return ([{ kind: "summary" }, ...remarks, ...unplaced] as Item[]).concat(body);
}

/** What a comment on these items is about. Lines that were added win over those that they replace. */
export function placeOf(items: Item[]): Omit<Comment, "text"> {
  const lines = items.flatMap((item) => (item.kind === "line" ? item.line : []));
  const has = (sign: string): boolean => lines.some((line) => line.sign === sign);
  const side = has("-") && !has("+") ? "old" : "new";
  const numbers = lines.flatMap((line) => numberOn(side, line) ?? []);
  const [file, line, last] = [items[0]?.file?.path, numbers[0], numbers.at(-1)];
  if (file === undefined) return {};
  return line === undefined ? { file } : { file, line, side, ...(last !== line && { end_line: last }) };
}

function numberOn(side: Comment["side"], line: DiffLine): number | undefined {
  if (side === "old") return line.sign === "+" ? undefined : line.old;
  return line.sign === "-" ? undefined : line.new;
}

function covers({ side, line: first, end_line: last = first }: Comment, line: DiffLine): boolean {
  const number = numberOn(side, line);
  return number !== undefined && first !== undefined && number >= first && number <= (last ?? first);
}
