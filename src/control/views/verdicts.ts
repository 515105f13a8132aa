// The verdicts that work has had. A todo forgets its review once it lands, so they are read from those who gave them.

import { PERSON, type Todo, type Verdict } from "../../kernel/state/model.js";
import { groupBy } from "../../system/group-by.js";
import type { Board } from "../board.js";

export interface VerdictView {
  at: string;
  by: string;
  approved: boolean;
  note: string | null;
}

/** The evidence that a review gets with its verdict. */
const STATED = /^(Approved|Changes requested)(?:\.$|: (.*))/s;

/** By the todo that was judged, oldest first. `judges` are reviews, and gates at which a person let work land or not. */
export async function verdictsIn(board: Board, judges: Todo[]): Promise<Map<string, VerdictView[]>> {
  const todoIds = judges.flatMap(({ id, reviews }) => (reviews ? id : []));
  const events = await board.tx.events({ todoIds, types: ["verdict_reported"] });
  const reported = new Map(
    events.flatMap((event) =>
      event.type === "verdict_reported" ? [[`${event.todo_id} ${event.actor}`, event.verdict] as const] : [],
    ),
  );
  const found = judges.flatMap((judge) => {
    const verdict = judge.reviews ? ofReview(judge, reported.get(`${judge.id} ${judge.result?.by}`)) : ofGate(judge);
    return verdict ? { on: judge.reviews ?? judge.gate?.blocks[0] ?? "", verdict } : [];
  });
  return new Map([...groupBy(found, ({ on }) => on)].map(([id, all]) => [id, all.map(({ verdict }) => verdict)]));
}

/** A person's verdict is only in the evidence. An agent may have replaced that with a report of its own. */
function ofReview({ result, status, evidence = "" }: Todo, reported: Verdict | undefined): VerdictView | undefined {
  const stated = STATED.exec(evidence);
  if (!result || status !== "done" || !(reported ?? stated)) return undefined;
  const note = [reported?.note ?? stated?.[2], !stated && evidence].filter(Boolean).join("\n");
  return {
    at: new Date(result.at).toISOString(),
    by: result.by,
    approved: reported?.approve ?? stated?.[1] === "Approved",
    note: note || (result.last_message ?? null),
  };
}

function ofGate({ gate, answer, updated_at }: Todo): VerdictView | undefined {
  if (!answer || (gate?.cause !== "review" && gate?.cause !== "guard")) return undefined;
  const at = new Date(updated_at).toISOString();
  return { at, by: PERSON, approved: answer.outcome === "approved", note: answer.note ?? null };
}

/** Such as `approved by reviewer`. */
export function describeVerdict({ approved, by }: VerdictView): string {
  return `${approved ? "approved" : "changes requested"} by ${by}`;
}
