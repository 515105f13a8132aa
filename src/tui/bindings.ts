// How the table of keys is read. The table itself is in keys.ts.
import type { Dashboard } from "./dashboard.js";
import type { Dialog, Outcome } from "./dialog.js";
import type { Page, State } from "./state.js";
import type { Hint } from "./views/footer.js";

/** `boards` is either board, `page` any page, and `all` wherever no dialog is open and keys do not go to a lane. */
export type Scope = "all" | "boards" | "todos" | "lanes" | "page" | Page["kind"] | "inbox" | Dialog["kind"] | "typing";

export type Handler = (dashboard: Dashboard, key: string) => Outcome | Promise<Outcome>;

/** A handler whose code is loaded when its key is first pressed, so that it does not delay the first frame. */
export function lazy<Name extends string>(load: () => Promise<Record<NoInfer<Name>, Handler>>, name: Name): Handler {
  return async (dashboard, key) => (await load())[name](dashboard, key);
}

export interface Binding {
  keys: string[];
  /** How the keys are written, if not as a list. */
  label?: string;
  /** A shorter form of that, for the footer. */
  hintLabel?: string;
  title: string;
  scopes: Scope[];
  /** Its word in the footer, if it should be shown there just now. */
  hint?: string | ((state: State) => string | false | undefined);
  pinned?: boolean;
  /** It means nothing without its key, so the palette leaves it out. */
  keyOnly?: boolean;
  /** Why there is nothing for it to act on. Whether it is allowed is for the use case to say. */
  whyNot?: (state: State) => string | undefined;
  run: Handler;
}

export type KeyTable = { title: string; bindings: Binding[] }[];

export function labelOf({ label, keys }: Binding): string {
  return label ?? keys.join(" ");
}

/** The bindings that apply now, in the table's order. */
export function activeBindings(table: KeyTable, state: State): Binding[] {
  const scopes = scopesOf(state);
  return table
    .flatMap(({ bindings }) => bindings)
    .filter((each) => each.scopes.some((scope) => scopes.includes(scope)));
}

/** Of the bindings of one key, the first that has something to act on. */
export function bindingFor(table: KeyTable, state: State, key: string): Binding | undefined {
  const candidates = activeBindings(table, state).filter(({ keys }) => keys.includes(key));
  return candidates.find(({ whyNot }) => !whyNot?.(state)) ?? candidates[0];
}

export function hintsFor(table: KeyTable, state: State): Hint[] {
  return activeBindings(table, state).flatMap((binding) => {
    const { hint, keys, label, hintLabel, pinned, whyNot } = binding;
    const [key = ""] = keys;
    const word = typeof hint === "function" ? hint(state) : hint;
    const works = !whyNot?.(state) && bindingFor(table, state, key) === binding;
    return word && works ? [{ key: hintLabel ?? label ?? key, word, pinned }] : [];
  });
}

function scopesOf({ typing, dialog, page, inbox, focus }: State): Scope[] {
  if (typing) return ["typing"];
  if (dialog) return [dialog.kind];
  if (page) return [page.kind, "page", "all"];
  return inbox ? ["inbox", "all"] : [focus, "boards", "all"];
}
