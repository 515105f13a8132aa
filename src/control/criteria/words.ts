import { criterionLabel } from "../../kernel/criteria.js";
import { headline, listOf } from "../../kernel/text.js";
import type { CriterionView } from "./view.js";

/** What a person should know before trusting a criterion's state. Every screen says it in these words. */
export function remarksOn(criterion: CriterionView): string[] {
  const { passed_before, changed_scripts, outdated, behind, proposed, draft } = criterion;
  return [
    passed_before && "This command passed before any work was done, so it does not show that the work is there.",
    changed_scripts.length > 0 &&
      `The work changed ${listOf(changed_scripts)}, which this command runs. Read that change before you trust a pass.`,
    outdated && "The work has changed since this verdict, so it will be judged again.",
    behind && !outdated && "Your own commits have come since this verdict. loopx up --until-done has it judged again.",
    proposed && !draft && "An agent wrote this command and no person has approved it, so it runs only in a sandbox.",
  ].filter((remark) => remark !== false);
}

/** Those that a person should read before merging: what has failed, then what is open, then passes with a remark. */
export function notableAmong(criteria: CriterionView[]): CriterionView[] {
  const notable = criteria.filter((each) => each.state !== "met" || remarksOn(each).length > 0);
  return (["failed", "open", "met"] as const).flatMap((state) => notable.filter((each) => each.state === state));
}

export const STATE_WORDS: Record<CriterionView["state"], string> = {
  met: "met",
  failed: "failed",
  open: "not judged yet",
};

/** For a merge. Undefined if all are met. */
export function describeUnmet(criteria: CriterionView[]): string | undefined {
  const unmet = notableAmong(criteria).filter(({ state, outdated }) => state !== "met" || outdated);
  const names = unmet.map(
    ({ criterion_id, text, state }) =>
      `${criterionLabel(criterion_id)} ${headline(text, 60)} (${state === "met" ? "not judged since the work changed" : STATE_WORDS[state]})`,
  );
  return unmet.length > 0 ? listOf(names) : undefined;
}
