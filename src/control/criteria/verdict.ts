// Verdicts: a person's counts at once, and an agent's once its turn has shown that it left the product alone.

import { requirePerson } from "../../kernel/authority.js";
import { type CriterionState, criterionLabel } from "../../kernel/criteria.js";
import { refusal } from "../../kernel/errors.js";
import { PERSON } from "../../kernel/state/model.js";
import { bounded } from "../../kernel/text.js";
import type { Session } from "../session.js";
import { addFixes } from "./fixes.js";
import { versionOf } from "./progress.js";
import { CRITERIA, criterionNamed } from "./records.js";
import { withdrawSettled } from "./rounds.js";
import { missingVerdicts, stageVerdict } from "./trial.js";

export interface VerdictInput {
  id: string;
  met: boolean;
  evidence: string;
}

export interface VerdictGiven {
  criterion_id: string;
  state: CriterionState;
  /** False inside a turn, where the verdict counts once the turn has ended. */
  applied: boolean;
  /** The criteria that this turn has yet to judge. */
  remaining: string[];
  /** The todo that a person's failing verdict has added. */
  todo_id: string | null;
}

export function giveVerdict(session: Session, input: VerdictInput): Promise<VerdictGiven> {
  const { met } = input;
  const evidence = bounded("evidence", input.evidence);
  return session.write(async (board) => {
    const criterion = await criterionNamed(board, input.id);
    const given = { criterion_id: criterion.id, state: met ? "met" : "failed", todo_id: null } as const;
    const turn = await board.callersTurn();
    if (turn?.acceptance === "trial") {
      await stageVerdict(board, turn, criterion, { met, evidence });
      return { ...given, applied: false, remaining: await missingVerdicts(board, turn) };
    }
    requirePerson(board.actor, "judge a criterion outside an acceptance turn");
    if (criterion.draft)
      throw refusal(
        "not_ready",
        `${criterionLabel(criterion.id)} is a draft.`,
        "Approve its plan first: loopx gate list",
      );
    const judged = { ...criterion, verdict: { met, evidence, by: PERSON, at: board.now, ...(await versionOf(board)) } };
    await CRITERIA.put(board, criterion.id, judged);
    await withdrawSettled(board, criterion.id);
    const [todo_id = null] = met ? [] : await addFixes(board, [judged]);
    return { ...given, applied: true, remaining: [], todo_id };
  });
}
