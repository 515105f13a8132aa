// The library's types for reverting and merging. Those of the use cases name Node's streams, which a program
// would need @types/node to compile against.

import type { Status } from "../kernel/state/model.js";
import type { MergedTodos } from "../review/merge/summary.js";

export interface RevertOptions {
  /** Opens the todo again, in place of cancelling it. */
  retry?: boolean;
  note?: string;
  /** Adds a todo for a lane to do it, in place of reverting it here. */
  byLane?: boolean;
  signal?: AbortSignal;
}

export interface RevertResult {
  todo_id: string;
  commit: string | null;
  reverted: boolean;
  status: Status;
  /** The todos that come after it, or that have changed its files since. */
  dependents: string[];
  dependent_todos: { todo_id: string; text: string; status: Status; reason: string }[];
  revert_todo_id: string | null;
}

export interface MergeOptions {
  squash?: boolean;
  /** These todos alone. */
  only?: string[];
  /** Also the work that the user has taken off a branch. */
  again?: boolean;
  message?: string;
  signal?: AbortSignal;
}

export interface MergeResult extends MergedTodos {
  from: string;
  into: string;
  merged: boolean;
  fast_forward: boolean;
  squashed: boolean;
  commit: string | null;
  validated: boolean;
  commits: { commit: string; subject: string }[];
  stat: string;
  left_out: string[];
  warnings: string[];
}
