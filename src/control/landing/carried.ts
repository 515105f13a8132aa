// What the board does once the integration branch has been moved onto a rewritten base.
import * as z from "zod/mini";
import { describeCarry } from "../../kernel/history/carry.js";
import { type Carried, SYSTEM } from "../../kernel/state/model.js";
import type { Board } from "../board.js";
import { OWED_PROOFS, oweProof } from "../checks/proofs.js";
import { defineRecord } from "../records.js";
import { addRedo } from "./redos.js";
import { noteRemoved } from "./removed-work.js";

const LAST = "last";
const CARRIES = defineRecord("carry", z.object({ onto: z.string(), text: z.string() }));

/** What the last carry did, for as long as the base is where it was then. */
export async function lastCarry(board: Board, base: string): Promise<string | undefined> {
  const last = await CARRIES.get(board, LAST);
  return last?.onto === base ? last.text : undefined;
}

export async function applyCarry(board: Board, carried: Carried): Promise<void> {
  const base = board.goal.policy.base ?? "the base";
  const owed = await OWED_PROOFS.all(board);
  for (const { todo_id, commit } of carried.moved) {
    const { result } = (await board.findTodo(todo_id)) ?? {};
    if (!result?.commit || result.commit === commit) continue;
    await board.emit([{ type: "work_carried", todo_id, commit }], SYSTEM);
    const proof = owed.get(todo_id);
    if (proof) oweProof(board, todo_id, { ...proof, commit });
  }
  await noteRemoved(board, carried.removed, base, carried.ref);
  let previous: string[] = [];
  for (const conflict of carried.conflicting) previous = [await addRedo(board, conflict, base, previous)];
  await CARRIES.put(board, LAST, { onto: carried.onto, text: describeCarry(carried, base) });
}
