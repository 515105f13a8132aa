import type { Carried } from "../state/model.js";
import { label } from "../state/todo.js";
import { listOf, plural } from "../text.js";
import type { Entry } from "./fates.js";

export function labels(todoIds: string[]): string {
  return listOf([...new Set(todoIds)].map(label));
}

/** What a carry did, for a person. */
export function describeCarry({ ref, counts, merged, removed, conflicting }: Carried, base: string): string {
  const redone = conflicting.map(({ todo_id, commit }) => (todo_id ? label(todo_id) : commit.slice(0, 7)));
  const how =
    counts.dropped > 0 || removed.some(({ partly }) => !partly)
      ? "was rewritten"
      : `has ${merged.length > 0 ? labels(merged) : "some work"} in other commits`;
  return [
    `${base} ${how}, so lanes now build on it${counts.carried > 0 ? `, with ${plural(counts.carried, "unmerged commit")} carried over` : ""}.`,
    counts.dropped > 0 && staysOut(counts.dropped),
    removed.length > 0 && describeLeftOut(removed.map(({ todo_id }) => todo_id)),
    redone.length > 0 && `A lane will redo what conflicts: ${listOf([...new Set(redone)])}.`,
    `The old tip is kept at ${ref}`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** For a rewrite that no lane has followed yet. */
export function describeDropped(entries: Entry[], base: string): string | undefined {
  const dropped = entries.filter(({ fate }) => fate === "dropped").length;
  return dropped > 0 ? `${base} was rewritten. ${staysOut(dropped)}` : undefined;
}

export function describeLeftOut(todoIds: string[]): string {
  return `You took out work of ${labels(todoIds)}, so it stays out; loopx merge --again brings it back.`;
}

function staysOut(commits: number): string {
  return `${plural(commits, "commit")} that it no longer has will not come back.`;
}
