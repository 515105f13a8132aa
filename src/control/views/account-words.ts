// An account's facts in words, the same in `review` and in the report.

import { plural } from "../../kernel/text.js";
import { describeCost } from "../quota/amounts.js";
import type { Account } from "./account.js";

export function describeOutcome({ outcome, branch, pull_request }: Account): string {
  if (outcome === "pull_request") return `in the pull request ${pull_request}`;
  if (outcome === "own_branch") return `on the branch ${branch}`;
  const words = { landed: "landed", in_place: "done in place", reverted: "reverted", no_change: "done with no change" };
  return outcome ? words[outcome] : "not accepted yet";
}

/** Its failed attempts and its cost. Work that used no model, or reported no usage, has no cost to give. */
export function describeEffort(account: Account): string[] {
  const { attempts, cost_usd, unpriced_turns } = account;
  return [
    ...(attempts > 0 ? [plural(attempts, "failed attempt")] : []),
    ...(cost_usd !== null || unpriced_turns > 0 ? [describeCost(account)] : []),
  ];
}

/** Such as `3 files +40 -2`. */
export function describeSize(change: {
  files?: string[];
  lines_added?: number;
  lines_removed?: number;
}): string | undefined {
  const { files = [], lines_added, lines_removed } = change;
  return files.length > 0 ? `${plural(files.length, "file")} +${lines_added} -${lines_removed}` : undefined;
}
