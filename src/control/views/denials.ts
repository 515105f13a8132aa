// Denied commands in words, for the dashboard and the commands alike.
import { listOf, plural } from "../../kernel/text.js";
import type { Denials, DeniedEntry } from "../team/denials.js";

export function summaryOfDenials({ entries, notices }: Denials): string {
  const names = listOf(
    entries.map(({ entry }) => entry),
    3,
  );
  if (entries.length === 0)
    return `Something was denied in ${listOf(
      notices.map(({ lane_id }) => lane_id),
      3,
    )}`;
  return `Agents were denied ${names}`;
}

/** How often and to whom. */
export function describeDenied({ count, lanes }: DeniedEntry): string {
  return `${plural(count, "time")} in ${listOf(lanes, 3)}`;
}
