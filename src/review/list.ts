import type { Session } from "../control/session.js";
import type { Flag, Proof } from "../kernel/state/inspection.js";

/** A landed todo that is not in the user's branch yet. */
export interface ReviewedTodo {
  todo_id: string;
  text: string;
  commit: string;
  proof: Proof | null;
  flags: Flag[];
  /** From the repository's root. */
  files: string[];
  lines_added: number;
  lines_removed: number;
  /** The agent's account, whole. */
  summary: string | null;
  /** The sentences of it that a person should not miss. */
  caveats: string[];
  verdict: { by: string; approved: boolean; note: string | null } | null;
  /** Turns that failed or were set back before it landed. */
  attempts: number;
  cost_usd: number | null;
  reviewed: boolean;
  /** The user's branch has its work, and this is the revert of it. */
  reverted: boolean;
}

export interface NamedTodo {
  todo_id: string;
  text: string;
  reason: string;
}

export interface WorkReview {
  from: string;
  into: string;
  /** Riskiest first. */
  todos: ReviewedTodo[];
  failed: NamedTodo[];
  waiting: NamedTodo[];
  removed: NamedTodo[];
  notes: string[];
}

export function reviewWork(_session: Session): Promise<WorkReview> {
  throw new Error("Not built yet");
}

/** The mark lapses when more work of that todo lands. */
export function markReviewed(_session: Session, _ids: string[], _reviewed?: boolean): Promise<{ todo_ids: string[] }> {
  throw new Error("Not built yet");
}

/** One line on what has happened since the person last looked, or undefined if nothing has. It counts as a look. */
export function sinceLastLook(_session: Session): Promise<string | undefined> {
  throw new Error("Not built yet");
}
