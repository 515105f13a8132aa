import { isDeepStrictEqual } from "node:util";
import { LoopxError, messageOf, refusal } from "../kernel/errors.js";
import type { LoggedEvent } from "../kernel/state/events.js";
import { blankGoal, evolve } from "../kernel/state/evolve.js";
import type { Goal, StoredRecord, Todo, Turn } from "../kernel/state/model.js";
import { EVENT_PAGE, NO_CHANGES } from "./queries.js";
import { FOLDING_FORMAT } from "./rows.js";
import type { Transaction } from "./sql-transaction.js";
import { RESTORE } from "./sqlite-errors.js";

interface Replay {
  events: number;
  goal: Goal;
  todos: Map<string, Todo>;
  turns: Map<string, Turn>;
  records: Map<string, StoredRecord>;
}

export async function writeProjections(tx: Transaction, { goal, todos, turns, records }: Replay): Promise<void> {
  await tx.dropProjections();
  await tx.write({
    ...NO_CHANGES,
    goal,
    todos: [...todos.values()].map((after) => ({ after })),
    turns: [...turns.values()].map((after) => ({ after })),
    records: [...records.values()].map((after) => ({ kind: after.kind, key: after.key, after })),
  });
}

export async function replay(tx: Transaction, goalId: string): Promise<Replay> {
  const state: Replay = { events: 0, goal: blankGoal(goalId), todos: new Map(), turns: new Map(), records: new Map() };
  try {
    for await (const page of pagesOfLog(tx)) {
      for (const event of page) {
        if (event.event_id !== state.events + 1) throw new Error("it is missing");
        const todo = "todo_id" in event ? state.todos.get(event.todo_id) : undefined;
        const turn = "turn_id" in event ? state.turns.get(event.turn_id) : undefined;
        const next = evolve({ goal: state.goal, todo, turn }, event);
        state.goal = next.goal;
        if (next.todo) state.todos.set(next.todo.id, next.todo);
        if (next.turn) state.turns.set(next.turn.id, next.turn);
        if (next.record) state.records.set(recordId(next.record), next.record);
        else if ("key" in event) state.records.delete(recordId(event));
        state.events++;
      }
    }
  } catch (error) {
    if (error instanceof LoopxError) throw error;
    const message = `The log of ${goalId} cannot be replayed from event ${state.events + 1}: ${messageOf(error)}.`;
    throw refusal("kernel_damaged", message, RESTORE);
  }
  return state;
}

function recordId({ kind, key }: { kind: string; key: string }): string {
  return `${kind}/${key}`;
}

export async function projectionProblems(tx: Transaction, expected: Replay): Promise<string[]> {
  const differing = <T>(stored: T[], wanted: Map<string, T>, idOf: (row: T) => string): string[] => {
    const have = new Map(stored.map((row) => [idOf(row), row]));
    const isSame = (id: string): boolean =>
      wanted.has(id) && isDeepStrictEqual(have.get(id), JSON.parse(JSON.stringify(wanted.get(id))));
    return [...new Set([...have.keys(), ...wanted.keys()])]
      .filter((id) => !isSame(id))
      .map((id) => `${id} differs from a replay of the events.`);
  };
  const stored = await tx.goal();
  // An older format has no such count, and its upgrade makes one.
  const folded = tx.format < FOLDING_FORMAT && expected.goal.folded;
  const goal = stored && folded ? { ...stored, folded } : stored;
  return [
    ...differing(goal ? [goal] : [], new Map([["The goal", expected.goal]]), () => "The goal"),
    ...differing(await tx.todos({}), expected.todos, ({ id }) => id),
    ...differing(await tx.turns({}), expected.turns, ({ id }) => id),
    ...differing(await tx.records(undefined), expected.records, recordId),
    ...(await tx.indexProblems()),
  ];
}

/** A goal's whole log, oldest first. */
export async function* pagesOfLog(tx: Transaction): AsyncGenerator<LoggedEvent[]> {
  let page = await tx.events({ limit: EVENT_PAGE });
  while (page.length > 0) {
    yield page;
    page = await tx.events({ afterId: page.at(-1)?.event_id, limit: EVENT_PAGE });
  }
}
