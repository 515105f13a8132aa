import { criterionLabel } from "../../kernel/criteria.js";
import { headline, listOf } from "../../kernel/text.js";
import type { CriterionView } from "./view.js";

/** What a person should know before trusting a criterion's state. Every screen says it in these words. */
export function remarksOn({ passed_before, outdated, proposed, draft }: CriterionView): string[] {
  return [
    passed_before && "This command passed before any work was done, so it does not show that the work is there.",
    outdated && "Work has landed since this verdict, so it will be judged again.",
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
  const unmet = notableAmong(criteria).filter(({ state }) => state !== "met");
  const names = unmet.map(
    ({ criterion_id, text, state }) => `${criterionLabel(criterion_id)} ${headline(text, 60)} (${STATE_WORDS[state]})`,
  );
  return unmet.length > 0 ? listOf(names) : undefined;
}
