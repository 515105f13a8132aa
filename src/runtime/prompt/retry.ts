// The two prompts of a turn: the whole one, and for a conversation that is resumed, only what is new to it.

import type { SavedConversation } from "../../control/retries/conversations.js";
import { label, shortId } from "../../kernel/state/todo.js";
import { headline } from "../../kernel/text.js";
import { fateOf, type Try } from "../../kernel/turn/tries.js";
import { shortHash } from "../../system/ids.js";
import { asPrompt, promptParts } from "./build.js";
import { historyParts, newsParts } from "./history.js";
import type { Sources } from "./parts.js";

export interface Prompts {
  whole: string;
  /** Present if there is a conversation to resume. */
  news?: string;
  /** A hash of each section that is not history. After either prompt, the conversation knows them all. */
  seen: string[];
}

export interface Resumed {
  conversation: SavedConversation;
  last: Try;
  /** It ran in another lane's folder. */
  hasMoved: boolean;
}

export async function promptsFor(sources: Sources, resumed: Resumed | undefined): Promise<Prompts> {
  const parts = await promptParts(sources);
  const history = await historyParts(sources);
  const standing = parts.filter((each) => !history.includes(each));
  const prompts = { whole: asPrompt(parts), seen: standing.map(shortHash) };
  if (!resumed) return prompts;

  const { seen, prompted_at } = resumed.conversation;
  const isReporting = (section: string): boolean => section.startsWith("## How to report");
  // A check, a pinned rule or the lane's role may have changed since.
  const changed = standing.filter((each) => !isReporting(each) && !seen.includes(shortHash(each)));
  const news = [
    opening(sources, resumed),
    ...changed,
    ...(await newsParts(sources, prompted_at)),
    ...standing.filter(isReporting),
  ];
  return { ...prompts, news: asPrompt(news) };
}

/** It names the todo, since the CLI may have summarised the first prompt away. */
function opening({ todo, context }: Sources, { last, hasMoved }: Resumed): string {
  const fate = todo.reviews ? "ended with no verdict" : fateOf(last);
  return [
    `Go on with ${label(todo.id)}: ${headline(todo.text, 200)}`,
    `Your last turn on it ${fate}. Below is only what is new. The rest still holds (loopx todo show ${shortId(todo.id)}).`,
    hasMoved &&
      `You now work in ${context.workspace.cwd}. The folder that you used before is another agent's: use no path in it.`,
  ]
    .filter(Boolean)
    .join("\n");
}
