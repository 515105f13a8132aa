import { type State, selectedCard, viewOf } from "../state.js";

export interface Subject {
  todo_id: string;
  text: string;
  done: boolean;
}

/** The todo that a key acts on: that of the diff, the one selected in the review, or the one selected on the board. */
export function subjectOf(state: State): Subject | undefined {
  const { page, focus } = state;
  if (viewOf(page)) return page?.diff ? page.diff.source.todo : page?.review?.subject;
  const card = focus === "todos" ? selectedCard(state) : undefined;
  return card && { todo_id: card.todo_id, text: card.text, done: card.column === "done" };
}

export function needsSubject(state: State): string | undefined {
  if (subjectOf(state)) return undefined;
  return state.page?.diff ? "This lane holds no todo now. Open the todo's diff from the board." : "Select a todo.";
}

export function needsLanded(state: State): string | undefined {
  return needsSubject(state) ?? (subjectOf(state)?.done ? undefined : "This is for a todo that is done.");
}
