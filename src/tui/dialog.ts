import { printable } from "../kernel/text.js";
import { type Input, typed } from "./terminal/input.js";
import { graphemes } from "./text.js";

/** An action. It returns a sentence for the footer or a dialog to open. The footer shows an error that it throws. */
export type Work = () => Outcome | Promise<Outcome>;
// biome-ignore lint/suspicious/noConfusingVoidType: most work has nothing to say
export type Outcome = string | Dialog | void;

export interface Confirm {
  kind: "confirm";
  title: string;
  text: string;
  /** What `y` does, as a verb. */
  verb: string;
  run: Work;
}

export interface MenuItem {
  label: string;
  /** A key that picks it; in the palette, the key that does the same outside. */
  key?: string;
  note?: string;
  /** Why it cannot be picked. */
  whyNot?: string;
  run: Work;
}

export interface Menu {
  kind: "menu";
  title: string;
  items: MenuItem[];
  index: number;
  /** Present if typing narrows the items. */
  query?: string;
}

export interface Field<Name extends string = string> {
  name: Name;
  label: string;
  value: string;
  /** Shown while it is empty. */
  hint?: string;
  /** If given, the arrows pick one of these and nothing is typed. */
  choices?: string[];
}

export interface Form<Name extends string = string> {
  kind: "form";
  title: string;
  text?: string;
  /** What Enter does, as a verb. */
  verb: string;
  fields: Field<Name>[];
  focus: number;
  cursor: number;
  /** Why the last try was refused. The form stays open, so nothing typed is lost. */
  error?: string;
  submit(values: Record<Name, string>): Outcome | Promise<Outcome>;
  onChange?(values: Record<Name, string>): void;
  onCancel?(): void;
}

export interface Checklist {
  kind: "checklist";
  title: string;
  /** What Enter does, as a verb. */
  verb: string;
  items: { label: string; note: string; warning?: string; ticked: boolean }[];
  index: number;
  /** The items that have been on the screen. */
  seen: number[];
  submit(ticked: number[]): Outcome | Promise<Outcome>;
}

export type Dialog = Confirm | Menu | Form | Checklist;

export function newForm<Name extends string>(form: Omit<Form<Name>, "kind" | "focus" | "cursor">): Form {
  return focusField({ ...form, kind: "form", focus: 0, cursor: 0 }, 0);
}

export function noteForm(
  about: Record<"title" | "verb" | "hint", string>,
  send: (note: string) => Promise<string>,
): Form {
  const fields = [{ name: "note" as const, label: "Note", value: "", hint: about.hint }];
  return newForm({ title: about.title, verb: about.verb, fields, submit: ({ note }) => send(note) });
}

export function valuesOf({ fields }: Form): Record<string, string> {
  return Object.fromEntries(fields.map(({ name, value }) => [name, value]));
}

export function focusField(form: Form, index: number): Form {
  const focus = (index + form.fields.length) % form.fields.length || 0;
  return { ...form, focus, cursor: form.fields[focus]?.value.length ?? 0 };
}

/** The items that have every word of the query, those whose label starts with it first. */
export function itemsOf({ items, query = "" }: Menu): MenuItem[] {
  const wanted = query.trim().toLowerCase();
  const rank = ({ label, whyNot }: MenuItem): number =>
    (whyNot ? 2 : 0) + (label.toLowerCase().startsWith(wanted) ? 0 : 1);
  if (!wanted) return items;
  return items
    .filter(({ label }) => wanted.split(/\s+/).every((word) => label.toLowerCase().includes(word)))
    .sort((a, b) => rank(a) - rank(b));
}

/** A form after a key or a paste. The editing keys are those of a shell. */
export function editForm(form: Form, input: Input): Form {
  const name = input.type === "key" ? input.name : "";
  const field = form.fields[form.focus];
  if (!field) return form;
  if (name === "Tab" || name === "Down") return focusField(form, form.focus + 1);
  if (name === "Shift-Tab" || name === "Up") return focusField(form, form.focus - 1);
  const [before, after] = field.choices
    ? [choose(field.choices, field.value, name), ""]
    : edit(field.value.slice(0, form.cursor), field.value.slice(form.cursor), name, typed(input));
  const fields = form.fields.with(form.focus, { ...field, value: before + after });
  return { ...form, fields, cursor: before.length };
}

function choose(choices: string[], value: string, key: string): string {
  const step = key === "Left" ? -1 : 1;
  if (!["Left", "Right", " "].includes(key))
    return choices.find((choice) => key.length === 1 && choice.endsWith(key)) ?? value;
  return choices.at((choices.indexOf(value) + step) % choices.length) ?? value;
}

/** The text on each side of the cursor. */
function edit(before: string, after: string, key: string, text: string | undefined): [string, string] {
  if (text !== undefined) return [before + printable(text), after];
  const all = before + after;
  const at = (cursor: number): [string, string] => [all.slice(0, cursor), all.slice(cursor)];
  const left = before.length - (graphemes(before.slice(-32)).at(-1)?.length ?? 0);
  const right = before.length + (graphemes(after.slice(0, 32))[0]?.length ?? 0);
  const wordStart = Math.max(...[" ", "\n"].map((gap) => before.trimEnd().lastIndexOf(gap))) + 1;
  const results: Record<string, [string, string]> = {
    Left: at(left),
    Right: at(right),
    Home: at(0),
    End: at(all.length),
    "Alt-b": at(wordStart),
    "Alt-f": at(before.length + (/^\s*\S*/.exec(after)?.[0].length ?? 0)),
    "Alt-Enter": [`${before}\n`, after],
    Backspace: [all.slice(0, left), after],
    Delete: [before, all.slice(right)],
    "Ctrl-a": at(0),
    "Ctrl-e": at(all.length),
    "Ctrl-w": [all.slice(0, wordStart), after],
    "Ctrl-u": ["", after],
    "Ctrl-k": [before, ""],
  };
  return results[key] ?? [before, after];
}
