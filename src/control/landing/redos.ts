// Landed work that does not fit on a rewritten base goes back to a lane, as work that conflicts in the queue does.
import * as z from "zod/mini";
import { liftHolds } from "../../kernel/graph.js";
import { type Carried, SYSTEM } from "../../kernel/state/model.js";
import { isFinished, label } from "../../kernel/state/todo.js";
import { clip, listOf } from "../../kernel/text.js";
import type { Board } from "../board.js";
import { defineRecord } from "../records.js";
import { cancel } from "../todos/edit.js";
import { noteFinishedEarlier } from "./finished-work.js";
import { addWithWork } from "./seeded-todo.js";

/** By the todo that redoes it: the commit that was set aside, and that commit's todo. */
const REDOS = defineRecord("redo", z.object({ commit: z.string(), of: z.optional(z.string()) }));

export async function addRedo(
  board: Board,
  { todo_id, commit, subject, ref, paths }: Carried["conflicting"][number],
  base: string,
  after: string[],
): Promise<string> {
  const original = todo_id === undefined ? undefined : await board.findTodo(todo_id);
  const name = `${original ? `${label(original.id)} ` : ""}(${commit.slice(0, 7)})`;
  const why =
    paths.length > 0
      ? `conflicts with the rewritten ${base} in ${listOf(paths)}`
      : `builds on work that conflicts with the rewritten ${base}`;
  const task = `This work had landed before, and ${why}. Fit it to the files as they are now, and bring back nothing that was removed from ${base}.`;
  const { run, validate, write_scopes, text = subject, evidence, merge } = original ?? {};
  const detail = `${task}\n\n${clip((!merge && original?.detail) || "", 100_000)}`.trim();
  const input = { text: `Redo ${name} on ${base}: ${clip(text, 2000)}`, detail, run, validate, write_scopes, after };
  const id = await addWithWork(board, input, ref);
  await REDOS.put(board, id, { commit, of: todo_id });
  // It may fit as it is once what it builds on has been redone, and then no model is paid.
  if (paths.length === 0 && evidence)
    await noteFinishedEarlier(board, await board.todo(id), { kind: "done", evidence });
  const note = `It ${why}, so ${label(id)} redoes it.`;
  if (original) await board.emit([{ type: "note_added", todo_id: original.id, text: note }], SYSTEM);
  return id;
}

export async function openRedos(board: Board): ReturnType<typeof REDOS.all> {
  const all = await REDOS.all(board);
  const open = all.size > 0 ? (await board.todos({ ids: [...all.keys()] })).filter((todo) => !isFinished(todo)) : [];
  return new Map([...all].filter(([id]) => open.some((todo) => todo.id === id)));
}

/** The todos that have taken the place of this one's commits. */
export async function redosOf(board: Board, todoId: string): Promise<string[]> {
  return [...(await REDOS.all(board))].flatMap(([id, { of }]) => (of === todoId ? id : []));
}

/** The original work is back, so what waited for these goes on. */
export async function cancelRedos(board: Board, ids: string[]): Promise<void> {
  for (const id of ids) {
    const todo = await board.todo(id);
    if (isFinished(todo) || todo.claim?.landing) continue;
    await board.emit(
      [
        ...liftHolds(id, await board.todos({ waitingOn: id })),
        { type: "note_added", todo_id: id, text: "The work that it would redo is back." },
      ],
      SYSTEM,
    );
    await cancel(board, await board.todo(id));
    await REDOS.remove(board, id);
  }
}
