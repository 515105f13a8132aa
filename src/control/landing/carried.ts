// What the board does once the integration branch has been moved onto a rewritten base.
import * as z from "zod/mini";
import { describeCarry } from "../../kernel/history/carry.js";
import { type Carried, SYSTEM } from "../../kernel/state/model.js";
import { label } from "../../kernel/state/todo.js";
import { clip, listOf } from "../../kernel/text.js";
import type { Board } from "../board.js";
import { OWED_PROOFS, oweProof } from "../checks/proofs.js";
import { defineRecord } from "../records.js";
import { noteRemoved } from "./removed-work.js";
import { addWithWork } from "./seeded-todo.js";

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

/** Work that does not fit on the new base goes back to a lane, as work that conflicts in the queue does. */
async function addRedo(
  board: Board,
  { todo_id, commit, subject, ref, paths }: Carried["conflicting"][number],
  base: string,
  after: string[],
): Promise<string> {
  const original = todo_id === undefined ? undefined : await board.findTodo(todo_id);
  const name = `${original ? `${label(original.id)} ` : ""}(${commit.slice(0, 7)})`;
  const why = `${paths.length > 0 ? "conflicts" : "builds on work that conflicts"} with the rewritten ${base}${paths.length > 0 ? ` in ${listOf(paths)}` : ""}`;
  const task = `This work had landed as ${commit.slice(0, 7)}, and ${why}. Fit it to the files as they are now, and bring back nothing that was removed from ${base}.`;
  const { run, validate, write_scopes, text = subject, detail: asked = "" } = original ?? {};
  const detail = `${task}\n\n${clip(asked, 100_000)}`.trim();
  const input = { text: `Redo ${name} on ${base}: ${clip(text, 2000)}`, detail, run, validate, write_scopes, after };
  const id = await addWithWork(board, input, ref);
  const note = `It ${why}, so ${label(id)} redoes it.`;
  if (original) await board.emit([{ type: "note_added", todo_id: original.id, text: note }], SYSTEM);
  return id;
}
