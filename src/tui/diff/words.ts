// Which words of a changed line differ from the line that it replaces.
import { diffArrays } from "diff";

/** From and to, as offsets in a line's text. */
export type Range = [number, number];

/** Lines that share less than this are different lines, and marks would only be noise. */
const SIMILAR = 0.5;
/** How many added lines are tried as the partner of a removed one. */
const LOOKAHEAD = 8;
const LONGEST_LINE = 1000;
const MOST_EDITS = 60;
const TOKEN = /[\p{L}\p{N}\p{M}_]+|\s+|\p{Extended_Pictographic}(?:\u200d.|\p{M}|\p{Emoji_Modifier})*|./gsu;

/** For a run of removed lines and the added lines that follow it: the changed ranges of each, in that order. */
export function changedWords(removed: string[], added: string[]): Range[][] {
  const ranges: Range[][] = [...removed, ...added].map(() => []);
  let next = 0;
  for (const [index, before] of removed.entries()) {
    const tries = added.slice(next, next + LOOKAHEAD).map((after) => compare(before, after));
    const best = Math.max(SIMILAR, ...tries.map((each) => each?.similarity ?? 0));
    const offset = tries.findIndex((each) => each?.similarity === best);
    const pair = tries[offset];
    if (!pair) continue;
    [ranges[index], ranges[removed.length + next + offset]] = [pair.before, pair.after];
    next += offset + 1;
  }
  return ranges;
}

function compare(before: string, after: string): { before: Range[]; after: Range[]; similarity: number } | undefined {
  if (Math.max(before.length, after.length) > LONGEST_LINE) return undefined;
  const tokens = (text: string): string[] => text.match(TOKEN) ?? [];
  const parts = diffArrays(tokens(before), tokens(after), { maxEditLength: MOST_EDITS });
  if (!parts) return undefined;
  const rangesIn = (text: string, own: "added" | "removed"): Range[] => {
    const ranges: Range[] = [];
    let at = 0;
    for (const part of parts.filter((each) => each[own] || !(each.added || each.removed))) {
      const [end, last] = [at + part.value.join("").length, ranges.at(-1)];
      // Changed words with only a space between them read as one.
      if (part[own] && last && text.slice(last[1], at).trim() === "") last[1] = end;
      else if (part[own]) ranges.push([at, end]);
      at = end;
    }
    return ranges;
  };
  const size = (text: string): number => text.replace(/\s/g, "").length;
  const shared = size(parts.flatMap((part) => (part.added || part.removed ? [] : part.value)).join(""));
  const total = size(before) + size(after);
  return {
    before: rangesIn(before, "removed"),
    after: rangesIn(after, "added"),
    similarity: total ? (2 * shared) / total : 1,
  };
}
