// The todo, and what the board knows around it.

import type { Board } from "../../control/board.js";
import { REMOVED } from "../../control/landing/removed-work.js";
import type { Todo } from "../../kernel/state/model.js";
import { label, shortId } from "../../kernel/state/todo.js";
import { clip } from "../../kernel/text.js";
import type { PromptContext } from "../types.js";
import { earlierPart } from "./earlier.js";
import { accountAndDiff, type Parts, part, type Sources } from "./parts.js";
import { servedPart } from "./served.js";

const DETAIL_BYTES = 16_000;

export async function todoParts(sources: Sources): Promise<Parts> {
  const { board, context, todo, files } = sources;
  const followed = todo.follows ? await board.todo(todo.follows) : undefined;
  // No model reads the prompt of a todo that a shell runs.
  const briefs = todo.run === undefined ? await context.workflows.briefsFor(board, todo) : [];
  return [
    part(`Your todo: ${label(todo.id)}`, todo.text, todo.detail),
    await servedPart(board, todo),
    followed && (await followedPart(board, followed, files)),
    await earlierPart(sources),
    ...briefs.map(({ title, text }) => part(title, text)),
    part("Capabilities", capabilityNote(files)),
  ];
}

async function followedPart(board: Board, followed: Todo, { diffs }: PromptContext): Promise<string | undefined> {
  const { id, text, detail, evidence, reverted } = followed;
  const state =
    reverted || (await REMOVED.get(board, id))
      ? "A person has since taken that work back, so it is not in the files. Do not put it back unless your todo says so."
      : "That work is in the files already, and later work may have moved its lines. Amend it; do not do it again.";
  return part(
    `The work that it follows up: ${label(id)}`,
    `Your todo is what a person said on reading the work of ${label(id)}. ${state} If they only ask a question, give the answer with --no-change.`,
    `${label(id)} asked: ${text}`,
    detail &&
      `${clip(detail, DETAIL_BYTES)}${clip(detail, DETAIL_BYTES) === detail ? "" : `\nAll of it: loopx todo show ${shortId(id)}`}`,
    ...accountAndDiff(id, evidence, diffs?.followed),
  );
}

function capabilityNote({ capabilities = [] }: PromptContext): string | false {
  return (
    capabilities.length > 0 &&
    `You can call ${capabilities.join(", ")}:
  loopx capability show ID    (what it does and takes)
  loopx capability run ID --input JSON`
  );
}
