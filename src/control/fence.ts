// Holds an agent to its write scope, and out of protected paths, in a folder that loopx does not own. There is no
// commit to judge there, so a note of how the folder stood is kept beside the kernel.
import { rmSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import type { ClaimedTodo } from "../kernel/claims.js";
import type { Policy, Todo, Validation } from "../kernel/model.js";
import { inScope, trespass } from "../kernel/scopes.js";
import { readIfPresent, writePrivateFile } from "../system/files.js";
import { byContent, changesSince, folderState } from "../system/folder-watch.js";
import { parseJson } from "../system/json.js";
import type { Session } from "./session.js";

const fenceSchema = z.object({
  root: z.string(),
  since: z.number(),
  head: z.optional(z.string()),
  stamps: z.record(z.string(), z.string()),
  breached: z.optional(z.boolean()),
});
type Fence = z.infer<typeof fenceSchema>;

/** Nothing undoes a trespass in such a folder, so it counts against each retry until a person has seen it. */
export async function raiseFence(session: Session, todo: ClaimedTodo, root: string): Promise<void> {
  if (todo.attempts > 0 && readFence(session, todo)?.breached) return;
  writeFence(session, todo, { root, since: todo.claim.claimed_at, ...(await folderState(root, byContent)) });
}

/** The failed validation of a trespass since the fence went up. If there is none, the fence comes down. */
export async function checkFence(
  session: Session,
  todo: Todo,
  policy: Policy,
  root: string,
): Promise<Validation | undefined> {
  const fence = readFence(session, todo);
  if (!fence) return undefined;
  // A runner may claim in one checkout, and work in a new one.
  const before = fence.root === root ? fence : { head: fence.head, stamps: {} };
  const changed = await changesSince(before, root, byContent);
  const failure = trespass(policy, todo, await ownChanges(session, todo, changed, fence.since));
  if (failure) writeFence(session, todo, { ...fence, breached: true });
  else rmSync(fenceFile(session, todo), { force: true });
  return failure;
}

/** A change within the write scope of another todo that has run meanwhile is taken to be that todo's. */
export async function ownChanges(session: Session, todo: Todo, changed: string[], since: number): Promise<string[]> {
  if (todo.write_scopes.length === 0) return changed;
  const others = await session.read(async (board) => {
    const recent = await board.tx.turns({ since });
    return [...(await board.claimed()), ...(await board.todos({ ids: recent.map(({ todo_id }) => todo_id) }))];
  });
  const theirs = others.flatMap(({ id, write_scopes }) => (id === todo.id ? [] : write_scopes));
  return changed.filter((path) => inScope(path, todo.write_scopes) || !inScope(path, theirs));
}

function fenceFile({ project, goalId }: Session, { id }: Todo): string {
  return join(project.runtimeRoot, "fences", goalId, `${id}.json`);
}

function readFence(session: Session, todo: Todo): Fence | undefined {
  return fenceSchema.safeParse(parseJson(readIfPresent(fenceFile(session, todo)))).data;
}

function writeFence(session: Session, todo: Todo, fence: Fence): void {
  writePrivateFile(fenceFile(session, todo), JSON.stringify(fence));
}
