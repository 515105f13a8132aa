import type { Policy } from "../kernel/model.js";
import { checkedOutBranch, checkoutRoot } from "../system/checkout.js";
import { git, integrationBranch, isAncestor, resolveCommit } from "../system/git.js";
import type { Session } from "./session.js";

/**
 * Lanes start from the integration branch, so what depends on a person's work waits until their commit is there.
 * This gives the commit that is checked out, if that branch lacks it. With `since`, only one that is newer.
 */
export async function personsCommit(
  session: Session,
  { base }: Policy,
  { hasDependents, since }: { hasDependents: boolean; since?: number },
): Promise<string | undefined> {
  const { checkout } = session.project;
  const top = checkoutRoot(checkout);
  // The base reaches the branch before any new turn starts, so for it git need not be asked.
  if (!top || (!hasDependents && (!base || checkedOutBranch(top) === base))) return undefined;
  const commit = await resolveCommit(checkout, "HEAD");
  const start =
    (await resolveCommit(checkout, `refs/heads/${integrationBranch(session.goalId)}`)) ??
    (base && (await resolveCommit(checkout, `refs/heads/${base}`)));
  if (!commit || !start || (await isAncestor(checkout, commit, start))) return undefined;
  if (since === undefined) return commit;
  const seconds = Number(await git(checkout, ["log", "-1", "--no-show-signature", "--format=%ct", commit]));
  return seconds >= Math.floor(since / 1000) ? commit : undefined;
}
