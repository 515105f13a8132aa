// The criteria's records as lines of the event log.

import { type Criterion, criterionLabel } from "../../kernel/criteria.js";
import type { LoggedEvent } from "../../kernel/state/events.js";
import { PERSON } from "../../kernel/state/model.js";

export interface CriterionEvent {
  text: string;
  /** Absent for bookkeeping. */
  news?: "criterion_met" | "criterion_failed" | "criterion_changed";
}

/** An event holds the whole record and not what changed, so this tells from its time and its actor. */
export function criterionEvent(event: LoggedEvent): CriterionEvent | undefined {
  if (event.type !== "record_put" && event.type !== "record_removed") return undefined;
  if (event.kind === "criterion_counter") return { text: "numbered a new criterion" };
  if (event.kind === "acceptance") return { text: "noted where acceptance stands" };
  if (event.kind !== "criterion") return undefined;
  const name = criterionLabel(event.key);
  if (event.type === "record_removed") return { text: `removed ${name}`, news: "criterion_changed" };

  const { text, check, draft, baseline, verdict, answered_at } = Object(event.value) as Criterion;
  if (verdict?.repeat) return { text: `${name} is to be looked at again` };
  if (verdict && !verdict.met && answered_at === verdict.work) return { text: `${name}'s failure is taken up` };
  if (verdict?.at === event.at)
    return verdict.met
      ? { text: `${name} is met: ${text}`, news: "criterion_met" }
      : { text: `${name} is not met: ${verdict.evidence}`, news: "criterion_failed" };
  if (verdict) return { text: `${name} stays ${verdict.met ? "met" : "unmet"}` };
  if (baseline && event.actor !== PERSON) {
    const how = baseline === "unknown" ? "could not be tried" : baseline;
    return {
      text: `${name}'s command ${how} before any work`,
      news: baseline === "passed" ? "criterion_changed" : undefined,
    };
  }
  const said = `${name}: ${text}${check ? ` ($ ${check})` : ""}`;
  return draft ? { text: `drafted ${said}` } : { text: `set ${said}`, news: "criterion_changed" };
}
