// What passes between a person and a running lane. These are live rows, so they reach a lane on any machine.

import { randomUUID } from "node:crypto";
import * as z from "zod/mini";
import { refusal } from "../../kernel/errors.js";
import { restoreHome } from "../../kernel/privacy.js";
import { PERSON } from "../../kernel/state/model.js";
import { needsNoAgent } from "../../kernel/state/todo.js";
import type { ClaimedTodo } from "../../kernel/turn/claims.js";
import type { Board } from "../board.js";
import { defineLiveRow } from "../records.js";
import { putFollowUp } from "../todos/follow-up.js";

const messageSchema = z.object({
  id: z.string(),
  text: z.string(),
  /** The turn that was running when it was sent. No other turn's agent is given it. */
  token: z.optional(z.string()),
  /** For comments: the text of the todo that they become, if the work is finished before its agent reads them. */
  follow_up: z.optional(z.string()),
  /** For comments: the person's own words, without the instructions and quotes around them. */
  gist: z.optional(z.string()),
});
export type Message = z.infer<typeof messageSchema>;

// Each of these is by lane.
const MESSAGES = defineLiveRow("messages", z.array(messageSchema));
/** The latest messages whose turn ended before its agent read them. */
export const MISSED_MESSAGES = defineLiveRow("missed_messages", z.array(messageSchema));
/** A person wants the conversation of the turn with this token. `open` once the agent's TUI is up. */
export const TAKEOVERS = defineLiveRow("takeover", z.object({ token: z.string(), open: z.optional(z.boolean()) }));

const MOST_QUEUED = 20;

/** By lane, the messages that its agent has not been given yet. */
export const messageQueues = MESSAGES.all;

export async function queuedFor(board: Board, laneId: string): Promise<Message[]> {
  const queue = (await MESSAGES.get(board, laneId)) ?? [];
  return queue.map((message) => ({ ...message, text: restoreHome(message.text, board.paths.home) }));
}

export async function queueMessage(
  board: Board,
  laneId: string,
  text: string,
  comments?: Pick<Message, "follow_up" | "gist">,
): Promise<string> {
  const queue = await queuedFor(board, laneId);
  if (queue.length >= MOST_QUEUED) {
    const hint = `Wait for its next turn, or drop them: loopx lane send ${laneId} --clear`;
    throw refusal("too_many_messages", `${MOST_QUEUED} messages are queued for ${laneId} already.`, hint);
  }
  const id = randomUUID();
  const running = (await board.claimed()).find(({ claim }) => claim.supervised && claim.agent === laneId);
  // A turn that only lands or merges has no agent, so the message is for the lane's next one.
  const token = running && !needsNoAgent(running) ? running.claim.token : undefined;
  MESSAGES.set(board, laneId, [...queue, { id, text, token, ...comments }], "board");
  return id;
}

/** Takes messages off a lane's queue, and returns them. With `noteOn`, that todo keeps them as notes, for a retry. */
export async function dequeue(
  board: Board,
  laneId: string,
  wanted: (message: Message) => boolean,
  noteOn?: string,
): Promise<Message[]> {
  const queue = await queuedFor(board, laneId);
  const [taken, left] = [queue.filter(wanted), queue.filter((message) => !wanted(message))];
  if (taken.length > 0) MESSAGES.set(board, laneId, left.length > 0 ? left : null, "board");
  for (const { text } of taken) if (noteOn) await board.emit([{ type: "note_added", todo_id: noteOn, text }], PERSON);
  return taken;
}

/** A message that missed its turn is about that turn's todo, so it stays there and does not reach the next. */
export async function keepMissedMessages(board: Board, { id, claim }: ClaimedTodo): Promise<void> {
  if (!claim.supervised) return;
  const isMissed = ({ token }: Message): boolean => token === claim.token;
  const todo = await board.todo(id);
  // No agent would read a note on finished work.
  if (todo.status === "done" || (todo.review?.state === "pending" && todo.kind !== "monitor")) {
    const comments = await dequeue(board, claim.agent, (each) => isMissed(each) && each.follow_up !== undefined);
    for (const { text, follow_up = "" } of comments) await putFollowUp(board, todo, { text: follow_up, detail: text });
  }
  const missed = await dequeue(board, claim.agent, isMissed, id);
  if (missed.length > 0) MISSED_MESSAGES.set(board, claim.agent, missed);
}

/** A takeover lapses with its turn. */
export async function takeoverOf(board: Board, laneId: string, token: string): Promise<{ open?: boolean } | undefined> {
  const takeover = await TAKEOVERS.get(board, laneId);
  return takeover?.token === token ? takeover : undefined;
}
