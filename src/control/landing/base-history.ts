// What the board remembers of the base, by which a rewrite is told from new work.
import * as z from "zod/mini";
import type { Board } from "../board.js";
import { defineRecord } from "../records.js";

const MOST_REMEMBERED = 50;

const seenSchema = z.object({
  /** Where the base stood when the integration branch last had all of it, and where it has been seen since. */
  commits: z.array(z.string()),
  /** That time, and the length of the base's reflog then. Later entries are places that no lane saw. */
  at: z.number(),
  reflog: z.optional(z.number()),
});
export type SeenBase = z.infer<typeof seenSchema>;
/** By the base's name. */
const SEEN = defineRecord("seen_base", seenSchema);

export async function seenBase(board: Board, base: string): Promise<SeenBase> {
  return (await SEEN.get(board, base)) ?? { commits: [], at: board.goal.created_at };
}

/** With `reflog`, the integration branch agrees with this commit, so the base's past no longer matters. */
export async function noteBase(board: Board, base: string, commit: string, reflog?: number): Promise<void> {
  const seen = await seenBase(board, base);
  if (reflog !== undefined) {
    if (seen.commits.join() !== commit || seen.reflog !== reflog)
      await SEEN.put(board, base, { commits: [commit], at: board.now, reflog });
  } else if (!seen.commits.includes(commit)) {
    const commits = [...seen.commits.slice(0, 1), ...seen.commits.slice(1).slice(-MOST_REMEMBERED), commit];
    await SEEN.put(board, base, { ...seen, commits });
  }
}

const removedSchema = z.object({
  /** Oldest first. */
  commits: z.array(z.string()),
  /** The branch that the user took it off, and the ref that keeps it. */
  from: z.string(),
  ref: z.string(),
});
/** By todo: done work that the user has taken off the base or the integration branch. */
export const REMOVED = defineRecord("removed_work", removedSchema);
