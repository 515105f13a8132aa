import type { Session } from "../control/session.js";

/** A remark on a todo's change: on some lines of its diff, or with no `file` on all of it. */
export interface Comment {
  text: string;
  /** As the diff names it. */
  file?: string;
  line?: number;
  /** The last line, if it is about several. */
  end_line?: number;
  /** `old` is for a line that the change removes, which has its number from before. */
  side?: "old" | "new";
}

export interface CommentsSent {
  as: "follow_up" | "changes_requested" | "message";
  /** The new todo for a follow-up, and else the one that was commented on. */
  todo_id: string;
  count: number;
}

/** Gathers a comment, and returns all that the todo has. They stay on the board until they are sent or dropped. */
export function addComment(_session: Session, _id: string, _comment: Comment): Promise<Comment[]> {
  throw new Error("Not built yet");
}

/** By todo, those that are not sent yet. */
export function gatheredComments(_session: Session): Promise<Map<string, Comment[]>> {
  throw new Error("Not built yet");
}

/** Drops the one at `index`, or else all of the todo's. Returns what is left. */
export function dropComments(_session: Session, _id: string, _index?: number): Promise<Comment[]> {
  throw new Error("Not built yet");
}

/** Sends a todo's gathered comments as one, in the way that its state calls for. */
export function sendComments(_session: Session, _id: string): Promise<CommentsSent> {
  throw new Error("Not built yet");
}
