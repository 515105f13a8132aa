// The changes of the commits that a todo has delivered, as one patch.

import type { Delivery } from "../control/landing/deliveries.js";
import type { Session } from "../control/session.js";
import type { Commit } from "../kernel/history/commit.js";
import type { Todo } from "../kernel/state/model.js";
import { plural } from "../kernel/text.js";
import { trialMerge } from "../system/git.js";
import { integrationOf } from "./goal-branch.js";
import { History } from "./history/log.js";
import { Repository } from "./repository.js";

/** Its lines are numbered as in the last commit, and what other todos landed in between is left out. */
export async function deliveredPatch(
  session: Session,
  todo: Todo,
  deliveries: Delivery[],
  hidden: string[],
): Promise<string> {
  const repository = Repository.required(session.project.root);
  // These fetch what another host has made.
  const integration = integrationOf(session, repository);
  await integration.tip();
  const { branch } = deliveries.at(-1) ?? {};
  if (branch) await integration.find(branch);

  const found = await new History(session, repository).named(deliveries.map(({ commit }) => commit));
  const spans: Span[] = [];
  for (const { commit, old, branch } of deliveries) {
    const known = found.find(({ id }) => id === commit);
    // A turn that changes nothing leaves its branch at somebody else's commit.
    const isOwn = !branch || todo.origin?.step || known?.marks.some(({ todo_id }) => todo_id === todo.id);
    if (known && isOwn) spans.push({ from: old ?? (await parentOf(repository, known)), to: commit });
  }
  const whole = await joined(repository, spans);
  const patches: string[] = [];
  for (const { from, to } of whole ? [whole] : spans)
    patches.push(await repository.patch(["--find-renames", from, to], hidden));
  const lost = deliveries.filter(({ commit }) => !found.some(({ id }) => id === commit)).length;
  const note = lost > 0 && `Not shown, because this repository does not have it: ${plural(lost, "commit")}`;
  return [note, ...patches].filter(Boolean).join("\n");
}

interface Span {
  from: string;
  to: string;
}

async function parentOf(repository: Repository, { parents: [parent] }: Commit): Promise<string> {
  return parent ?? repository.git(["mktree"], "");
}

/** Takes each earlier change back out of the last one's parent. Undefined if other work has changed the same lines. */
async function joined(repository: Repository, spans: Span[]): Promise<Span | undefined> {
  const [last, ...earlier] = spans.toReversed();
  if (!last) return undefined;
  let { from } = last;
  for (const span of earlier) {
    // git finds the base of a merge by ancestry, so both sides are made children of the change.
    const child = (tree: string): Promise<string> => repository.commit(`${tree}^{tree}`, [span.to], "A side\n");
    const merge =
      from === span.to ? undefined : await trialMerge(repository.top, await child(from), await child(span.from));
    if (merge && !merge.isClean) return undefined;
    from = merge?.tree ?? span.from;
  }
  return { from, to: last.to };
}
