import type { CriterionView } from "./view.js";

/** What a person should know before trusting a criterion's state. Every screen says it in these words. */
export function remarksOn({ passed_before, outdated, proposed, draft }: CriterionView): string[] {
  return [
    passed_before && "This command passed before any work was done, so it does not show that the work is there.",
    outdated && "Work has landed since this verdict, so it will be judged again.",
    proposed && !draft && "An agent wrote this command and no person has approved it, so it runs only in a sandbox.",
  ].filter((remark) => remark !== false);
}
