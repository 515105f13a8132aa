import { type Failure, SYSTEM } from "../../kernel/state/model.js";
import { clip, tail } from "../../kernel/text.js";
import type { ClaimedTodo } from "../../kernel/turn/claims.js";
import { decideUnreviewed } from "../../kernel/turn/endings.js";
import type { Board } from "../board.js";
import { endTurn } from "../claims/turn-end.js";
import { asksForVerdict, withdrawQuestions } from "../todos/edit.js";

/** Ends a reviewer's turn before its agent has started, cancels the review, and gives the work back as a setback. */
export async function sendBackUnreviewed(board: Board, turn: ClaimedTodo, { reason, output }: Failure): Promise<void> {
  const task = await board.stillClaimed(turn);
  const work = await board.todo(task.reviews ?? task.id);
  await endTurn(board, task, { ending: "not_started", reason });
  await withdrawQuestions(board, work, asksForVerdict);
  const end = { reason: clip(reason, 1500), output: output && tail(output), now: board.now };
  await board.emit(decideUnreviewed(board.goal, await board.todo(work.id), `${task.claim.token}_rebase`, end), SYSTEM);
}
