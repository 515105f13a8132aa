// The runner of a person's own command, which needs a worktree and the checks but no agent and no team.

import { setTimeout as delay } from "node:timers/promises";
import { newLane } from "../../config/team.js";
import type { Session } from "../../control/session.js";
import { hasCode } from "../../kernel/errors.js";
import { SYSTEM } from "../../kernel/state/model.js";
import { acquireLaneLock } from "../recovery/lane-lock.js";
import type { LaneContext } from "../types.js";
import { contextFor } from "./outside-lane.js";

const RETRY_MS = 200;

export interface Watching {
  signal?: AbortSignal;
  /** Where to show the checks as they run. */
  screen?: NodeJS.WriteStream;
}

/** It acts as loopx itself, a name that no lane can have. A second command waits for the first. */
export async function withOwnRunner<T>(
  session: Session,
  { signal = new AbortController().signal, screen }: Watching,
  body: (context: LaneContext, signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const context = contextFor(session, await session.team(), newLane(SYSTEM, "shell", "worktree"), screen);
  for (let hasWaited = false; ; hasWaited = true) {
    const unlock = await acquireLaneLock(context).catch((error: unknown) => {
      if (!hasCode(error, "lane_busy") || signal.aborted) throw error;
    });
    if (unlock) return body(context, signal).finally(unlock);
    if (!hasWaited) context.log.say("step", "Waiting for another merge or revert to end");
    await delay(RETRY_MS);
  }
}
