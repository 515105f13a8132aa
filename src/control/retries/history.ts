import type { Note, Todo } from "../../kernel/state/model.js";
import { type History, historyIn, sortNotes, TRY_EVENTS } from "../../kernel/turn/tries.js";
import type { Board } from "../board.js";

/** A monitor's log has no end, and one try takes about five events. */
const EVENTS_READ = 300;

export async function historyOf(board: Board, { id, last_holder }: Todo): Promise<History> {
  if (last_holder === undefined) return { tries: [], failedAt: 0 };
  const events = await board.tx.events({ todoId: id, types: TRY_EVENTS, newestFirst: true, limit: EVENTS_READ });
  return historyIn(events.toSorted((a, b) => a.event_id - b.event_id));
}

export async function notesOf(board: Board, todo: Todo, history: History): Promise<{ fresh: Note[]; earlier: Note[] }> {
  const accepted = todo.result?.token === undefined ? undefined : await board.turn(todo.result.token);
  return sortNotes(todo.notes, history, accepted?.started_at);
}
