import { needsApproval, titleOfPlan } from "../../kernel/plan.js";
import { SYSTEM, type TodoSpec } from "../../kernel/state/model.js";
import { label } from "../../kernel/state/todo.js";
import { headline } from "../../kernel/text.js";
import type { ClaimedTodo } from "../../kernel/turn/claims.js";
import type { Board } from "../board.js";
import { approveDrafts } from "../criteria/drafts.js";
import { allCriteria } from "../criteria/records.js";
import { openGate } from "../gates/open-gate.js";
import { putOnBoard } from "../todos/put.js";

/** Puts what a planning turn has staged on the board: behind one gate if a person is to see it, or else to start. */
export async function offerPlan(board: Board, planning: ClaimedTodo): Promise<void> {
  const { id, claim } = planning;
  const isHeld = needsApproval(planning);
  const known = (await allCriteria(board)).map((criterion) => criterion.id);
  const specs = claim.staged.map(
    (spec): TodoSpec => ({
      ...spec,
      criteria: spec.criteria?.filter((criterion) => known.includes(criterion)),
      draft: isHeld ? id : undefined,
    }),
  );
  await putOnBoard(board, specs, { by: claim.agent });
  if (!isHeld) return approveDrafts(board, id, { byPerson: false });
  const question = `Approve the plan of ${label(id)} for "${headline(titleOfPlan(planning), 80)}"? Read it with loopx plan --show`;
  await openGate(board, question, { blocks: specs.map((spec) => spec.id), cause: "plan" }, { by: SYSTEM, draft: id });
}
