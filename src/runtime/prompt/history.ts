// What has happened to this todo before: earlier work, notes, failures and conflicts.

import { SYSTEM, type Todo } from "../../kernel/state/model.js";
import { label } from "../../kernel/state/todo.js";
import { clip, fenced } from "../../kernel/text.js";
import { resumableWork } from "../../kernel/turn/work.js";
import type { PromptContext } from "../types.js";
import { accountAndDiff, type Parts, part, type Sources } from "./parts.js";

export async function historyParts({ context: { lane }, todo, files }: Sources): Promise<Parts> {
  return [
    todo.reverted ? revertedPart(todo, files) : part("Progress so far", todo.evidence),
    savedPart(todo, files),
    part("Notes", ...todo.notes.map(({ by, text }) => `- ${by}: ${text}`)),
    part("The last attempt did not land", todo.last_failure?.reason, fenced(todo.last_failure?.output)),
    part(
      "The files",
      files.resumed && resumedNote(todo),
      lane.workspace === "shared" &&
        todo.last_holder &&
        "They may hold an earlier turn's work. If that is complete, report with --no-change.",
      conflictNote(files, todo),
      rewordingNote(todo),
    ),
  ];
}

function revertedPart({ id, evidence }: Todo, { diffs }: PromptContext): string | undefined {
  return part(
    "An earlier version was taken back",
    "An earlier version of this todo landed, and a person reverted it, so it is not in the files. Do not just repeat it: any notes below say what was wrong.",
    ...accountAndDiff(id, evidence, diffs?.reverted),
  );
}

function savedPart({ id, review, last_failure, saved }: Todo, { diffs }: PromptContext): string | undefined {
  if (!diffs?.saved) return undefined;
  const submitted = [review, last_failure?.held].find((work) => work?.ref === saved?.ref);
  return part(
    "The work so far",
    "It has not landed, and is in the files as uncommitted edits. Act on the notes below.",
    ...accountAndDiff(id, submitted?.report.evidence, diffs.saved),
  );
}

function rewordingNote(todo: Todo): string | false {
  const { text = "", ref } = todo.saved ?? {};
  const isOutdated = ref !== undefined && !resumableWork(todo);
  return (
    isOutdated &&
    `The todo used to read: ${clip(text, 500)}\nThe work for that is not in the files. If some of it still applies, see git show ${ref}`
  );
}

function resumedNote({ saved, reverts }: Todo): string {
  if (saved?.agent !== SYSTEM) return "They hold the work of the last attempt. Go on from it.";
  return reverts ? "They hold the plain revert. Go on from it." : "They hold the earlier work. Go on from it.";
}

function conflictNote({ conflicts = [], withdrawn }: PromptContext, { saved, merge, reverts }: Todo): string | false {
  const list = (paths: string[]): string => paths.map((path) => `- ${path}`).join("\n");
  const open = conflicts.filter((path) => !withdrawn?.includes(path));
  const aim = reverts
    ? `Take out all that ${label(reverts.todo_id)} brought, and later edits that make no sense without it. Keep the rest`
    : "Keep the intent of both sides";
  return [
    withdrawn && "The user has rewritten their branch since that work began. Bring back nothing that they removed.",
    withdrawn?.length &&
      `These came from files that they removed, so they are deleted. Do not restore them:\n${list(withdrawn)}`,
    open.length > 0 &&
      `These conflict with what has landed since. ${aim}, and remove every conflict marker:
${list(open)}
A binary or deleted file has no markers, and holds only one side. What has landed is in HEAD, and the other side in ${saved?.ref ?? merge}.`,
  ]
    .filter(Boolean)
    .join("\n\n");
}
