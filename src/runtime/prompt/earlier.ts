// The todos that a todo builds on: what each did, and where its work is.

import { relative } from "node:path";
import { deliveriesOf } from "../../control/landing/deliveries.js";
import { REMOVED } from "../../control/landing/removed-work.js";
import { restOfQuestion } from "../../kernel/gates.js";
import type { Todo } from "../../kernel/state/model.js";
import { isForPerson, label, predecessorsOf, shortId } from "../../kernel/state/todo.js";
import { clip, headline, listOf, plural } from "../../kernel/text.js";
import { approvalOf } from "../../kernel/turn/tries.js";
import { clipAccount } from "../../kernel/turn/whole-account.js";
import { wasMergedInto } from "../../system/git.js";
import { Repository } from "../../workspace/repository.js";
import { part, type Sources } from "./parts.js";

const SHOWN = { todos: 10, files: 20, commits: 5 };

export async function earlierPart(sources: Sources): Promise<string | undefined> {
  const { board, todo } = sources;
  const ids = [...new Set(predecessorsOf(todo))].filter((id) => id !== todo.follows);
  const entries: string[] = [];
  for (const earlier of await board.todos({ ids: ids.slice(-SHOWN.todos), order: "age" })) {
    const facts = [accountOf(earlier), await whereItIs(sources, earlier)].flatMap((fact) => fact?.split("\n") ?? []);
    entries.push([`- ${label(earlier.id)} ${headline(earlier.text, 300)}`, ...facts].join("\n  "));
  }
  const more = ids.length - SHOWN.todos;
  if (more > 0) entries.push(`- and ${plural(more, "other")}: loopx todo show ${shortId(todo.id)}`);
  return part("What came before it", entries.join("\n"));
}

function accountOf(todo: Todo): string | undefined {
  const { evidence, answer, notes } = todo;
  const approval = approvalOf(notes);
  const lines = answer
    ? [...restOfQuestion(todo), clip(`A person ${answer.outcome} it${answer.note ? `: ${answer.note}` : "."}`, 2000)]
    : [evidence && clipAccount(evidence, 2000), approval && `In review, ${approval.by}: ${clip(approval.text, 1000)}`];
  return lines.filter(Boolean).join("\n") || undefined;
}

async function whereItIs({ board, context, todo }: Sources, earlier: Todo): Promise<string | undefined> {
  // No model reads the prompt of a todo that a shell runs.
  if (isForPerson(earlier) || todo.run !== undefined) return undefined;
  if (earlier.reverted || (await REMOVED.get(board, earlier.id)))
    return "A person has since taken that work back. Do not rely on it, or put it back.";
  const deliveries = (await deliveriesOf(board, earlier)).slice(-SHOWN.commits);
  const last = deliveries.at(-1);
  const repository = last && Repository.around(context.session.project.root);
  if (!last || !repository) return undefined;

  const files = new Set<string>();
  // Another clone may have made the commit, and a prompt is no reason to fail a turn.
  for (const { commit, old = `${commit}^` } of deliveries)
    for (const path of await repository.changedPaths(old, commit).catch(() => []))
      files.add(relative(repository.subfolder, path));
  const commits = deliveries.map(({ commit }) => commit.slice(0, 7)).join(", ");
  const head = (await context.workspace.worktree?.head()) ?? "HEAD";
  const isHere = await wasMergedInto(repository.top, last.commit, head).catch(() => false);
  const elsewhere = last.branch ? `on ${last.branch}, and not in the files` : "perhaps not in the files";
  const place = isHere ? "in the files" : elsewhere;
  const changed = files.size > 0 ? ` It changed: ${listOf([...files], SHOWN.files)}` : "";
  return `${deliveries.length > 1 ? "Commits" : "Commit"} ${commits}, ${place}.${changed}`;
}
