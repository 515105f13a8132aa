import type { Item } from "./items.js";
import { shownText } from "./visible.js";
import type { Range } from "./words.js";

/** The text is taken literally. Case matters only if it has a capital. */
function patternOf(query: string, flags = ""): RegExp {
  return new RegExp(query.replace(/[.*+?^${}()|[\]\\]/g, "\\$&"), query === query.toLowerCase() ? `${flags}i` : flags);
}

export function matchesIn(text: string, query: string): Range[] {
  return Array.from(text.matchAll(patternOf(query, "g")), ({ 0: found, index }) => [index, index + found.length]);
}

/** The indexes of the lines and file names that match. */
export function search(items: Item[], query: string): number[] {
  const [pattern, found]: [RegExp, number[]] = [patternOf(query), []];
  for (const [index, item] of query ? items.entries() : []) {
    const text = item.kind === "line" ? shownText(item.file, item.line) : item.kind === "file" && item.file.path;
    if (text && pattern.test(text)) found.push(index);
  }
  return found;
}
