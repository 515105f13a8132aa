// What must be true in the end, and how it is named and counted.

import { badInput } from "./errors.js";
import { PERSON } from "./state/model.js";

export type CriterionState = "open" | "met" | "failed";

/** The product as a verdict saw it. */
export interface Version {
  /** How much work had been accepted. */
  work: number;
  /** The integration branch, which a merge of the base moves too. */
  tip?: string;
}

export interface Judgement extends Version {
  met: boolean;
  evidence: string;
  /** A lane, a person, or loopx for a command. */
  by: string;
  at: number;
  /** The commit that was tried. Absent in a shared folder, and for a person. */
  commit?: string;
  /** The scripts that its command ran, and that the goal's work has changed. */
  changed_scripts?: string[];
  /** A person has asked again: a command runs anew, and a tester does if the tip has moved. */
  repeat?: boolean;
}

export interface Criterion {
  id: string;
  text: string;
  /** The command that decides it. With none, an agent tries the product. */
  check?: string;
  /** An agent wrote `check` and no person has approved it, so it runs only in a sandbox. */
  proposed?: boolean;
  /** The plan that it belongs to, until that plan is approved. A draft is neither judged nor counted. */
  draft?: string;
  /** How `check` did before any work. Absent until it has been tried. */
  baseline?: "passed" | "failed" | "unknown";
  verdict?: Judgement;
  /** It was met at the end of some round, so meeting it again is nothing new. */
  was_met?: boolean;
  /** The `work` at which its failure last became a todo or a question, so that it does so only once. */
  answered_at?: number;
}

export type CriteriaCount = Record<"total" | "passed_before" | "outdated" | CriterionState, number>;

export function criterionId(number: number): string {
  return `criterion_${number}`;
}

/** The id as people read and type it: `C3`. */
export function criterionLabel(id: string): string {
  return id.replace("criterion_", "C");
}

/** `3`, `C3` and `criterion_3` all name one criterion. */
export function parseCriterionId(given: string | number): string {
  const [, number] = /^(?:criterion_|c|#)?(\d{1,9})$/i.exec(String(given).trim()) ?? [];
  if (number !== undefined) return criterionId(Number(number));
  const shown = JSON.stringify(String(given).slice(0, 80));
  throw badInput("unknown_criterion", `${shown} is not a criterion.`, "Name one as C3. See loopx criterion list");
}

export function stateOf({ verdict }: Criterion): CriterionState {
  if (!verdict) return "open";
  return verdict.met ? "met" : "failed";
}

/** Work has come or gone since its verdict. What a person has passed stays passed. */
export function isOutdated({ verdict }: Criterion, work: number): boolean {
  return verdict !== undefined && verdict.work !== work && !(verdict.by === PERSON && verdict.met);
}

/** `outdated` counts those of the met that have to be judged again. */
export function countCriteria(criteria: Criterion[], work: number): CriteriaCount {
  const outdated = criteria.filter((each) => each.verdict?.met && isOutdated(each, work)).length;
  const passed_before = criteria.filter(({ baseline }) => baseline === "passed").length;
  const count = { total: criteria.length, open: 0, met: 0, failed: 0, passed_before, outdated };
  for (const criterion of criteria) count[stateOf(criterion)]++;
  return count;
}

/** As every screen says it: `7 of 9 met`. */
export function describeMet({ met, total }: Pick<CriteriaCount, "met" | "total">): string {
  return `${met} of ${total} met`;
}
