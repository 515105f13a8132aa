// What the board remembers of the base, by which a rewrite is told from new work.
import * as z from "zod/mini";
import type { Board } from "../board.js";
import { defineLiveRow, defineRecord } from "../records.js";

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

const positionSchema = z.partial(z.object({ base: z.string(), tip: z.string(), stamp: z.string() }));
/** The commits of the base and the integration branch. `stamp` changes when the base moves, even if it moves back. */
export type Position = z.infer<typeof positionSchema>;
/** The last position at which nothing was left to do, and the last landing then. It spares the lanes a look at git. */
const AGREED = defineLiveRow("agreed", z.extend(positionSchema, { landed: z.optional(z.string()) }));
const KEY = "base";

export function noteAgreed(board: Board, position: Position): void {
  AGREED.set(board, KEY, { ...position, landed: board.goal.tip });
}

/** Whether only our own landings have moved either branch since they agreed. */
export async function isAgreed(board: Board, { base, tip, stamp }: Position): Promise<boolean> {
  const agreed = await AGREED.get(board, KEY);
  if (!agreed || agreed.base !== base || agreed.stamp !== stamp) return false;
  if (tip === (agreed.landed === board.goal.tip ? agreed.tip : board.goal.tip)) return true;
  return (await board.claimed()).some(({ claim }) => tip !== undefined && claim.landing?.new === tip);
}

/** Whether work is about to land on a commit that somebody else has put there, and that no lane has looked at. */
export async function isUnseenTip(board: Board, tip: string): Promise<boolean> {
  const agreed = await AGREED.get(board, KEY);
  if (!board.goal.tip) return (agreed?.tip ?? agreed?.base) !== tip;
  return tip !== board.goal.tip && !(agreed?.landed === board.goal.tip && agreed.tip === tip);
}

export function forgetAgreed(board: Board): void {
  AGREED.set(board, KEY, null);
}

/** While a landing is recorded, the branch may be ahead of the board, which is nobody's doing. */
export async function isLanding(board: Board): Promise<boolean> {
  return (await board.claimed()).some(({ claim }) => claim.landing);
}
