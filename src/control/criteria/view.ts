import {
  type CriteriaCount,
  type Criterion,
  type CriterionState,
  countCriteria,
  isOutdated,
  stateOf,
} from "../../kernel/criteria.js";
import { restoreHome } from "../../kernel/privacy.js";
import { PERSON } from "../../kernel/state/model.js";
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
  /** The tip has moved since the verdict, if only by the user's own commits. */
  behind: boolean;
  /** The scripts that its command ran, and that the goal's unmerged work has changed. */
  changed_scripts: string[];
  /** Its command passed before any work was done, so passing says nothing of the work. */
  passed_before: boolean;
  /** Its command has not been tried before any work yet. */
  untried: boolean;
  /** It counts once its plan is approved. */
  draft: boolean;
  /** No person has approved its command, so that runs only in a sandbox. */
  proposed: boolean;
}

export function listCriteria(session: Session): Promise<{ criteria: CriterionView[]; counts: CriteriaCount }> {
  return session.read(async (board) => {
    const all = await allCriteria(board);
    return {
      criteria: await criterionViews(board, all),
      counts: await countOf(
        board,
        all.filter(({ draft }) => !draft),
      ),
    };
  });
}

/** Of the approved criteria. Null for a goal that has none. */
export async function criteriaCount(board: Board): Promise<CriteriaCount | null> {
  const criteria = await approvedCriteria(board);
  return criteria.length > 0 ? countOf(board, criteria) : null;
}

export async function countOf(board: Board, criteria: Criterion[]): Promise<CriteriaCount> {
  return countCriteria(criteria, (await progressOf(board)).work);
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
      outdated: isOutdated(criterion, work),
      behind: verdict !== undefined && verdict.by !== PERSON && verdict.tip !== board.goal.tip,
      changed_scripts: verdict?.changed_scripts ?? [],
      passed_before: criterion.baseline === "passed",
      untried: check !== undefined && criterion.baseline === undefined,
      draft: criterion.draft !== undefined,
      proposed: criterion.proposed ?? false,
    };
  });
}
