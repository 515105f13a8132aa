// A retry reports only what it fixed, though its commit holds the earlier work too. These give the account of all of it.

import { caveatsIn, withCaveats, withoutCaveats } from "../state/caveats.js";
import type { Report } from "../state/model.js";
import { clip } from "../text.js";
import { fateOf, type Try } from "./tries.js";

const LAST_TRY = "\n\nLast try: ";
const ACCOUNT_BYTES = 1500;
const MOST_CAVEATS = 10;
/** Besides the first, which did most of the work. */
const LATER_TRIES = 3;

/**
 * The value of `Report.earlier`. Each account is told as that of its try, so it stays true whatever a later one undid.
 * What `report` repeats is left out.
 */
export function earlierAccount(tries: Try[], report: Report): string | undefined {
  const reported = tries.flatMap((each) => (each.report ? { ...each.report, fate: fateOf(each) } : []));
  const said = [report.evidence];
  const isNew = (text: string): boolean => !said.some((other) => other.includes(text));
  const told: string[] = [];
  for (const [index, { evidence, last_message, fate }] of reported.entries()) {
    const account = withoutCaveats(evidence);
    const shown = isNew(account) && (index === 0 || index >= reported.length - LATER_TRIES) ? account : "";
    const kept = clip(shown, ACCOUNT_BYTES);
    const caveats = caveatsIn([evidence, last_message]).filter((each) => isNew(each) && !kept.includes(each));
    if (!shown && caveats.length === 0) continue;
    said.push(kept, ...caveats);
    const own = caveats.slice(0, MOST_CAVEATS).map((each) => clip(each, 500));
    told.push(withCaveats(`${index === 0 ? "First" : "Next"} try, which ${fate}: ${kept}`.trim(), own));
  }
  return told.join("\n\n") || undefined;
}

/** What the commit, the board, a reviewer and later todos are told of the work. */
export function wholeAccount({ earlier, evidence }: Report): string {
  return earlier ? `${earlier}${LAST_TRY}${evidence}` : evidence;
}

/** Clips the earlier tries and the last one apart, since the last may correct the others. */
export function clipAccount(whole: string, bytes: number): string {
  const at = whole.lastIndexOf(LAST_TRY);
  return at < 0 ? clip(whole, bytes) : clip(whole.slice(0, at), bytes) + clip(whole.slice(at), bytes);
}

/** Whether an account of the whole work tells of the try that reported this. */
export function tellsOf(whole: string, evidence: string): boolean {
  return whole.includes(clip(withoutCaveats(evidence), ACCOUNT_BYTES));
}
