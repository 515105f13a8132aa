import { needsVerdict } from "../../kernel/acceptance.js";
import {
  type CriteriaCount,
  type Criterion,
  type CriterionState,
  countCriteria,
  stateOf,
} from "../../kernel/criteria.js";
import { restoreHome } from "../../kernel/privacy.js";
import type { Board } from "../board.js";
import type { Session } from "../session.js";
import { isoTime } from "../views/todo.js";
import { progressOf } from "./progress.js";
import { allCriteria, approvedCriteria } from "./records.js";

export interface CriterionView {
  criterion_id: string;
  text: string;
  check: string | null;
  state: CriterionState;
  evidence: string | null;
  judged_by: string | null;
  judged_at: string | null;
  commit: string | null;
  /** The product has changed since the verdict, so it will be judged again. */
  outdated: boolean;
  /** Its command passed before any work was done, so passing says nothing of the work. */
  passed_before: boolean;
  /** It counts once its plan is approved. */
  draft: boolean;
  /** No person has approved its command, so that runs only in a sandbox. */
  proposed: boolean;
}

export function listCriteria(session: Session): Promise<{ criteria: CriterionView[]; counts: CriteriaCount }> {
  return session.read(async (board) => {
    const all = await allCriteria(board);
    return { criteria: await criterionViews(board, all), counts: countCriteria(all.filter(({ draft }) => !draft)) };
  });
}

/** Of the approved criteria. Null for a goal that has none. */
export async function criteriaCount(board: Board): Promise<CriteriaCount | null> {
  const criteria = await approvedCriteria(board);
  return criteria.length > 0 ? countCriteria(criteria) : null;
}

export async function criterionViews(board: Board, criteria: Criterion[]): Promise<CriterionView[]> {
  const { work } = await progressOf(board);
  return criteria.map((criterion) => {
    const { id, text, check, verdict } = criterion;
    return {
      criterion_id: id,
      text,
      check: check === undefined ? null : restoreHome(check, board.paths.home),
      state: stateOf(criterion),
      evidence: verdict?.evidence ?? null,
      judged_by: verdict?.by ?? null,
      judged_at: isoTime(verdict?.at),
      commit: verdict?.commit ?? null,
      outdated: verdict !== undefined && needsVerdict({ ...criterion, check: undefined }, { work }),
      passed_before: criterion.baseline === "passed",
      draft: criterion.draft !== undefined,
      proposed: criterion.proposed ?? false,
    };
  });
}
