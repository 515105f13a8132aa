// What the prompts of all roles are made of.

import type { Board } from "../../control/board.js";
import type { Todo } from "../../kernel/state/model.js";
import { shortId } from "../../kernel/state/todo.js";
import { clip, fenced } from "../../kernel/text.js";
import type { LaneContext, PromptContext } from "../types.js";

export const DIFF_BYTES = 60_000;

/** All that a prompt is built from. */
export interface Sources {
  board: Board;
  context: LaneContext;
  todo: Todo;
  files: PromptContext;
}

/** Sections, of which those that are undefined are left out. */
export type Parts = (string | undefined)[];

export function part(title: string, ...paragraphs: (string | false | undefined)[]): string | undefined {
  const body = paragraphs.filter(Boolean).join("\n\n").trim();
  return body ? `## ${title}\n${body}` : undefined;
}

export function accountAndDiff(id: string, account: string | undefined, diff = ""): (string | undefined)[] {
  const shown = clip(diff, DIFF_BYTES);
  const heading = shown === diff ? "Its diff:" : `The start of its diff (all of it: loopx todo diff ${shortId(id)}):`;
  return [account && `Its author's account: ${account}`, diff && `${heading}\n${fenced(shown)}`];
}
