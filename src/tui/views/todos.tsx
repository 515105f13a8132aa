import type { ReactNode } from "react";
import { COLUMN_NAMES, type ColumnName } from "../../control/views/columns.js";
import { label } from "../../kernel/state/todo.js";
import { type State, selectedCard } from "../state.js";
import { fit, join, type Line, line, type Part, split, truncate, widthOf } from "../text.js";
import { accent, bold, DOT, dim, inverse, warn } from "../theme.js";
import { type Area, Lines } from "./lines.js";
import { rule } from "./panel.js";
import { noteOf, type ShownColumn, shownColumns } from "./todo-columns.js";

const COLUMN_TITLES: Record<ColumnName, string> = {
  ready: "Ready",
  claimed: "Claimed",
  waiting: "Waiting",
  done: "Done",
};

export function Todos({ state, ...area }: Area & { state: State }): ReactNode {
  if (area.height < 3) return <Lines {...area} lines={[]} />;
  const border = state.focus === "todos" && !state.dialog ? accent : dim;
  const columns = shownColumns(state, area);
  const across = (ends: string, each: (column: ShownColumn) => Part): Line =>
    line(border(ends.charAt(0)), join(columns.map(each), border(ends.charAt(1))), border(ends.charAt(2)));
  const heading = ({ name, width, above, below }: ShownColumn): Line => {
    const title = columns.length > 1 ? titleOf(state, name) : join(tabsOf(state), "  ");
    const arrows = (above || below) && dim(above && "↑", below && "↓");
    const { folded } = state.overview.columns[name];
    const room = width - widthOf(title) - widthOf(line(arrows)) - (arrows ? 5 : 2);
    const more = folded > 0 && !state.filter && ` +${folded}${` +${folded} folded`.length <= room ? " folded" : ""}`;
    return rule(width, border, line(title, dim(more)), arrows);
  };
  const body = Array.from({ length: area.height - 2 }, (_, row) =>
    across("│││", ({ rows, width }) => fit(rows[row]?.text, width)),
  );
  const bottom = across("╰┴╯", ({ width }) => border("─".repeat(width)));
  const lines = [across("╭┬╮", heading), ...body, captioned(bottom, caption(state), area.width)];
  return <Lines {...area} lines={lines} />;
}

/** The titles of all columns, where there is room to show only one. */
export function tabsOf(state: State): Line[] {
  return COLUMN_NAMES.map((name) => (name === state.column ? inverse : dim)(titleOf(state, name)));
}

function titleOf({ overview, filter, column, focus }: State, name: ColumnName): Line {
  const { count, cards, more_before, more_after } = overview.columns[name];
  const found = filter && `${cards.length}${more_before || more_after ? "+" : ""}/`;
  return (name === column && focus === "todos" ? accent : line)(bold(COLUMN_TITLES[name]), ` ${found}${count}`);
}

/** The selected todo at the full width, since its column may cut it short. */
function caption(state: State): Line {
  const card = selectedCard(state);
  const proof = card?.column === "done" && card.checked && card.proof;
  const note = card && [proof, noteOf(card, state.now)].filter(Boolean).join(", ");
  const filter = state.filter && warn(`/${state.filter}`);
  const text = card && truncate(card.text, Math.max(state.size.columns / 3, state.size.columns - 18 - widthOf(note)));
  return join([filter, card && line(dim(label(card.todo_id)), " ", text), note && dim(note)], DOT);
}

function captioned(border: Line, words: Line, width: number): Line {
  if (words.length === 0) return border;
  const text = line(" ", truncate(words, width - 5), " ");
  const [corner] = split(border, 1);
  return line(corner, text, split(border, 1 + widthOf(text))[1]);
}
