import type { Board } from "../../control/board.js";
import { successorsOf } from "../../control/landing/reverts.js";
import { type Commit, isOneLanding, todosOf } from "../../kernel/history/commit.js";
import { label } from "../../kernel/state/todo.js";
import { listOf } from "../../kernel/text.js";
import type { History } from "../../workspace/history/log.js";

/** What has landed since the first of these commits. */
export async function laterCommits(history: History, [first]: Commit[], tip: string): Promise<Commit[]> {
  const since = await history.commits([tip, `^${first?.id}`]);
  // After a carry, the todos before it are there too, as copies.
  return since.filter(({ author }) => Date.parse(author.date) >= Date.parse(first?.author.date ?? ""));
}

/** By todo, why it depends on this one. */
export async function dependentsOf(
  board: Board,
  id: string,
  own: Commit[],
  later: Commit[],
): Promise<Map<string, string>> {
  const found = new Map<string, string>();
  const queue = [id];
  for (const earlier of queue)
    for (const { id: next, kind } of await successorsOf(board, earlier)) {
      if (found.has(next) || kind === "review") continue;
      found.set(next, `comes after ${label(earlier)}`);
      queue.push(next);
    }
  const paths = new Set(own.flatMap(({ files }) => files.map(({ path }) => path)));
  for (const commit of later.filter(isOneLanding)) {
    const shared = commit.files.map(({ path }) => path).filter((path) => paths.has(path));
    for (const todo of shared.length > 0 ? await board.todos({ ids: todosOf(commit) }) : [])
      if (todo.id !== id && !todo.reverted && !found.has(todo.id))
        found.set(todo.id, `changed ${listOf(shared, 3)} after it`);
  }
  return found;
}
