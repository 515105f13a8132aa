import type { Session } from "../control/session.js";

export interface RevertInput {
  retry?: boolean;
  note?: string;
  /** Adds a todo for a lane to do it, in place of reverting it here. */
  byLane?: boolean;
  signal?: AbortSignal;
}

export interface Reverted {
  todo_id: string;
  commit: string | null;
  /** The todos that come after it, or that have changed its files since. */
  dependents: string[];
  dependent_todos: { todo_id: string; text: string; reason: string }[];
  /** With `byLane`, the todo that will do it. */
  revert_todo_id: string | null;
}

/** Refuses with `revert_conflict` or `revert_failed` where a lane could do it. In a dry run it only names the dependents. */
export function revertTodo(_session: Session, _id: string, _input?: RevertInput): Promise<Reverted> {
  throw new Error("Not built yet");
}
