// Comments, as an agent reads them.

import type { Letter } from "../../control/todos/comments.js";
import type { Todo } from "../../kernel/state/model.js";
import { label } from "../../kernel/state/todo.js";
import { fenced, headline, plural } from "../../kernel/text.js";
import { describePlace, type Place } from "./place.js";

const LEGEND = `Paths are from the repository's root. A quote is from the diff as it was then, and ">" marks the lines that are meant.`;

export function letterOf({ id, text }: Todo, comments: (Place & { text: string })[]): Letter {
  const count = plural(comments.length, "comment");
  const opening = `A person has read the work on ${label(id)}, and left ${count}. Act on each, and say in your report what you did about it. If one is a question, answer it there.`;
  const items = comments.map((comment, index) =>
    [`Comment ${index + 1}, on ${describePlace(comment)}`, fenced(comment.quote), comment.text]
      .filter(Boolean)
      .join("\n"),
  );
  return {
    // It becomes a commit's subject, where a forge would take a todo's number for an issue's.
    title: `Address ${count} on "${headline(text.split("\n")[0] ?? "", 100)}"`,
    gist: headline(comments.map((comment) => comment.text).join(" | "), 600),
    body: [comments.some(({ quote }) => quote) ? `${opening} ${LEGEND}` : opening, ...items].join("\n\n"),
  };
}

/** The detail of a follow-up whose text is the comment. */
export function placeNote({ id }: Todo, place: Place): string {
  const about = `This is about ${describePlace(place)} in the work on ${label(id)}.`;
  return place.quote ? `${about} ${LEGEND}\n${fenced(place.quote)}` : about;
}
