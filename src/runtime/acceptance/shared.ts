// What the two parts of acceptance have in common.

import { type Criterion, criterionLabel } from "../../kernel/criteria.js";
import type { Report } from "../../kernel/state/model.js";
import { headline } from "../../kernel/text.js";
import { integrationOf } from "../../workspace/goal-branch.js";
import type { LaneContext, RunningTurn } from "../types.js";

/** Most servers read `PORT`, so a product that is started here keeps off the user's own. */
export function withPort(context: LaneContext): LaneContext {
  const { env, lane } = context;
  return { ...context, env: { ...env, PORT: lane.env.PORT ?? env.LOOPX_PORT } };
}

/** Undefined in a shared folder, where the files are the product. */
export async function tipOf({ context: { session, workspace }, policy }: RunningTurn): Promise<string | undefined> {
  return workspace.worktree && integrationOf(session, workspace.worktree.repository).ensure(policy.base);
}

export function sayVerdict({ log }: LaneContext, { id, text }: Criterion, met: boolean): void {
  log.say(met ? "good" : "bad", `${criterionLabel(id)} is ${met ? "met" : "not met"}: ${headline(text, 200)}`);
}

export function reportOf(verdicts: [Criterion, boolean][]): Report {
  const sentence = (title: string, wanted: boolean): string | [] => {
    const names = verdicts.flatMap(([{ id }, met]) => (met === wanted ? criterionLabel(id) : []));
    return names.length > 0 ? `${title}: ${names.join(", ")}.` : [];
  };
  const evidence = [sentence("Met", true), sentence("Not met", false)].flat().join(" ");
  return { kind: "done", evidence: evidence || "Nothing was left to judge." };
}
