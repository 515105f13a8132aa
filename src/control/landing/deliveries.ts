import type { Todo } from "../../kernel/state/model.js";
import type { Board } from "../board.js";

export interface Delivery {
  commit: string;
  /** Where the integration branch stood before it. A merge of the base brings many commits. */
  old?: string;
  /** The todo's own branch. */
  branch?: string;
  /** It is on the integration branch, or was. */
  landed: boolean;
}

/** Oldest first. Work that lands after a revert starts the list afresh, and so does each run of a monitor. */
export async function deliveriesOf(board: Board, todo: Todo): Promise<Delivery[]> {
  if (!todo.result) return [];
  const types = ["landing_recorded", "work_accepted", "work_carried", "work_reverted", "work_restored"] as const;
  const isMonitor = todo.kind === "monitor";
  const newest = await board.tx.events({ todoId: todo.id, types: [...types], newestFirst: true, limit: 1000 });
  const before = new Map<string, string>();
  let deliveries: Delivery[] = [];
  let isReverted = false;
  for (const event of newest.toReversed()) {
    if (event.type === "landing_recorded") before.set(event.landing.new, event.landing.old);
    else if (event.type === "work_carried") deliveries.splice(-1, 1, { commit: event.commit, landed: true });
    else if (event.type !== "work_accepted") isReverted = event.type === "work_reverted";
    else {
      const { commit, branch, no_change } = event.result;
      if (isReverted || isMonitor) deliveries = [];
      isReverted = false;
      const isNew = commit && no_change === undefined && commit !== deliveries.at(-1)?.commit;
      if (isNew) deliveries.push({ commit, branch, old: before.get(commit), landed: event.landed });
    }
  }
  return deliveries;
}

export async function landedCommits(board: Board, todo: Todo): Promise<string[]> {
  return (await deliveriesOf(board, todo)).flatMap(({ commit, landed }) => (landed ? commit : []));
}
