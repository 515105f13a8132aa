import type { ReactNode } from "react";
import { type Checklist, type Dialog, type Field, type Form, itemsOf, type Menu } from "../dialog.js";
import { cells, fit, graphemes, join, type Line, line, paragraphs, split, spread, widthOf, wrap } from "../text.js";
import { accent, bad, bold, dim, good, inverse, selected, warn } from "../theme.js";
import type { Area } from "./lines.js";
import { inside, Panel, topFor } from "./panel.js";

const MENU_ROWS = 12;

/** `index` is the item or field that a click on the row picks. */
interface Row {
  text: Line;
  index?: number;
}

export function DialogView({ dialog, ...area }: Area & { dialog: Dialog }): ReactNode {
  const lines = shownRows(dialog, area).map(({ text }) => text);
  const total = dialog.kind === "menu" ? itemsOf(dialog).length : 0;
  const note =
    dialog.kind === "checklist"
      ? dim(`${dialog.items.filter(({ ticked }) => ticked).length} of ${dialog.items.length} ticked`)
      : dialog.kind === "menu" && total > MENU_ROWS && dim(`${dialog.index + 1} of ${total}`);
  return (
    <Panel {...area} title={dialog.title} note={note} tone={dialog.kind === "confirm" ? warn : accent} lines={lines} />
  );
}

export function shownRows(dialog: Dialog, area: Area): Row[] {
  const { width, height } = inside(area);
  const rows = dialogRows(dialog, width, height);
  if (dialog.kind === "checklist") {
    const [first, last] = [
      rows.findIndex(({ index }) => index === dialog.index),
      rows.findLastIndex(({ index }) => index === dialog.index),
    ];
    const top = Math.min(first, Math.max(topFor(first, rows.length, height), last + 1 - height));
    return rows.slice(top, top + height);
  }
  // Its keys stay in sight, however long its text.
  if (dialog.kind === "confirm" && rows.length > height) return [...rows.slice(0, height - 1), ...rows.slice(-1)];
  const current = dialog.kind === "form" ? rows.findIndex(({ index }) => index === dialog.focus) : 0;
  const top = topFor(dialog.kind === "form" && dialog.error ? rows.length : current, rows.length, height);
  return rows.slice(top, top + height);
}

export function dialogRows(dialog: Dialog, width: number, height = Infinity): Row[] {
  if (dialog.kind === "menu") return menuRows(dialog, width, height);
  if (dialog.kind === "form") return formRows(dialog, width);
  if (dialog.kind === "checklist") return checklistRows(dialog, width);
  const keys = line(bold(warn("y")), ` ${dialog.verb}   `, bold(accent("n")), " keep things as they are");
  return [...textLines(dialog.text, width), [], keys].map((text) => ({ text }));
}

/** A line that starts with the sign of a warning stands out. */
function textLines(text: string, width: number): Line[] {
  return paragraphs(text, width, (row) => (String(row).startsWith("▲") ? warn : line)(row));
}

function menuRows(menu: Menu, width: number, height: number): Row[] {
  const items = itemsOf(menu);
  const search = menu.query === undefined ? [] : [{ text: line(accent(": "), menu.query, inverse(" ")) }];
  const count = Math.min(menu.items.length, MENU_ROWS, height - search.length);
  const top = topFor(menu.index, items.length, count);
  const labelWidth = Math.max(...menu.items.map(({ label }) => cells(label)));
  const rows = Array.from({ length: count }, (_, row): Row => {
    const index = top + row;
    const item = items[index];
    if (!item) return { text: dim(index === 0 && "Nothing matches.") };
    const { key, label, note, whyNot } = item;
    const [marker, name] = [index === menu.index ? "› " : "  ", whyNot ? dim(label) : label];
    const text =
      menu.query === undefined
        ? fit(line(marker, fit(accent(key), 2), fit(name, labelWidth + 2), dim(whyNot ?? note)), width)
        : spread(line(marker, name), accent(key, " "), width);
    return { index, text: index === menu.index ? selected(text) : text };
  });
  return [...search, ...rows];
}

/** An item wraps, since a person must be able to read all of what they tick. */
function checklistRows(list: Checklist, width: number): Row[] {
  return list.items.flatMap(({ label, note, warning, ticked }, index) => {
    const box = line(index === list.index ? "› " : "  ", ticked ? good("[x] ") : "[ ] ");
    const text = join([line(box, bold(label)), warning && warn("▲ ", warning), dim(note)], "  ");
    return wrap(text, width, 6).map((row) => ({ index, text: index === list.index ? selected(fit(row, width)) : row }));
  });
}

function formRows(form: Form, width: number): Row[] {
  const labelWidth = Math.max(0, ...form.fields.map(({ label }) => cells(label))) + 2;
  const fields = form.fields.map((field, index) => {
    const isFocused = index === form.focus;
    const name = fit(isFocused ? bold(accent(field.label)) : dim(field.label), labelWidth);
    return { index, text: line(name, fieldValue(field, isFocused ? form.cursor : undefined, width - labelWidth)) };
  });
  const intro = form.text ? [...textLines(form.text, width), ...(fields.length > 0 ? [[]] : [])] : [];
  const error = form.error ? wrap(bad("✗ ", form.error), width, 2).slice(0, 4) : [];
  return [...intro.map((text) => ({ text })), ...fields, ...error.map((text) => ({ text }))];
}

function fieldValue({ value, hint, choices }: Field, cursor: number | undefined, width: number): Line {
  const shown = (text: string): string => text.replaceAll("\n", "⏎");
  if (choices) {
    const chosen = cursor === undefined ? line : inverse;
    const all = join(
      choices.map((choice) => (choice === value ? chosen(`[${choice}]`) : dim(` ${choice} `))),
      "",
    );
    return widthOf(all) <= width ? all : line(dim("← "), chosen(value), dim(" →"));
  }
  if (cursor === undefined) return value ? line(shown(value.slice(0, 4 * width))) : dim(hint);
  if (!value) return line(inverse(" "), dim(hint));
  const before = line(shown(value.slice(Math.max(0, cursor - 4 * width), cursor)));
  const [under = " ", ...after] = graphemes(shown(value.slice(cursor, cursor + 4 * width)));
  const excess = widthOf(before) - (width - 6);
  return line(excess > 0 ? line(dim("…"), split(before, excess + 1)[1]) : before, inverse(under), after.join(""));
}
