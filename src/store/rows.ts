import { createHash } from "node:crypto";
import { addTotals, HOUR_MS, NO_TOTALS, type Totals, totalsOf } from "../kernel/quota.js";
import { routeKey } from "../kernel/routing.js";
import type { LoggedEvent } from "../kernel/state/events.js";
import type { Column, Todo, Turn } from "../kernel/state/model.js";
import { isFolded } from "../kernel/state/outcome.js";
import { columnOf, identityOf } from "../kernel/state/todo.js";
import type { Changes } from "./queries.js";
import type { SqlRow } from "./sql.js";

export const TOTAL_COLUMNS = Object.keys(NO_TOTALS) as (keyof Totals)[];

/** A text can be too long to index, so its FNV-1a hash stands in. Readers compare the text itself afterwards. */
export function hashOf(text: string): number {
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return hash >>> 0;
}

const LONGEST_KEY = 500;

/** PostgreSQL cannot index long text or store NUL, so such keys are hashed. The row's document has the real key. */
export function indexKey(text: string): string {
  if (text.length <= LONGEST_KEY && !/[\0\p{Surrogate}]/u.test(text)) return text;
  return createHash("sha256").update(JSON.stringify(text)).digest("hex");
}

export function eventRow(goal: string, event: LoggedEvent): SqlRow {
  const todo = "todo_id" in event ? event.todo_id : null;
  return { goal, id: event.event_id, at: event.at, type: event.type, todo, doc: JSON.stringify(event) };
}

/** Folded todos have places of their own in the index, so that a page of finished work never reads past them. */
export function placesOf(column: Column, withoutFolded = false): string[] {
  return withoutFolded || (column !== "done" && column !== "cancelled") ? [column] : [column, `${column} folded`];
}

/** The first format whose index and counts tell folded todos apart. */
export const FOLDING_FORMAT = 2;

export function todoRow(goal: string, todo: Todo, format: number): SqlRow {
  const place = `${columnOf(todo)}${format >= FOLDING_FORMAT && isFolded(todo) ? " folded" : ""}`;
  return {
    goal,
    id: todo.id,
    seq: todo.seq,
    place,
    priority: todo.priority,
    route: place === "ready" ? indexKey(routeKey(todo)) : null,
    identity_hash: hashOf(identityOf(todo)),
    due: todo.not_before === undefined ? null : Math.floor(todo.not_before),
    updated: todo.updated_at,
    doc: JSON.stringify(todo),
  };
}

export function turnRow(goal: string, turn: Turn): SqlRow {
  const { id, todo_id: todo, agent, ended_at: ended } = turn;
  return { goal, id, todo, agent, ended, ...totalsOf(turn), doc: JSON.stringify(turn) };
}

/** What these changes add to the hourly sums, which let a window be summed without reading its turns. */
export function hourRows(goal: string, turns: Changes["turns"]): SqlRow[] {
  const sums = new Map<string, { hour: number; agent: string; totals: Totals }>();
  for (const { before, after } of turns) {
    const hour = Math.floor(after.ended_at / HOUR_MS);
    const key = `${hour} ${after.agent}`;
    const change = addTotals(totalsOf(after), before ? totalsOf(before) : NO_TOTALS, -1);
    sums.set(key, { hour, agent: after.agent, totals: addTotals(sums.get(key)?.totals ?? NO_TOTALS, change) });
  }
  return [...sums.values()].map(({ hour, agent, totals }) => ({ goal, hour, agent, ...totals }));
}
