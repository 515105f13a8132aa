import { messageWithHint } from "../../kernel/errors.js";
import { oneLine } from "../../kernel/text.js";
import type { Dashboard } from "../dashboard.js";
import { type Dialog, editForm, type Form, itemsOf, type MenuItem, type Outcome, valuesOf } from "../dialog.js";
import { type Input, typed } from "../terminal/input.js";
import { acceptTicked, moveTo, toggle } from "./checklist.js";

export async function accept(dashboard: Dashboard): Promise<Outcome> {
  const { dialog } = dashboard.state;
  if (dialog?.kind === "form") return submit(dashboard, dialog);
  if (dialog?.kind === "checklist") return acceptTicked(dashboard, dialog);
  if (dialog?.kind === "menu") return pick(dashboard, itemsOf(dialog)[dialog.index]);
  dashboard.set({ dialog: undefined });
  return dialog?.run();
}

export function dismiss(dashboard: Dashboard): void {
  const { dialog } = dashboard.state;
  dashboard.set({ dialog: undefined });
  if (dialog?.kind === "form") dialog.onCancel?.();
}

export function step({ state }: Dashboard, name: string): Dialog | undefined {
  const { dialog } = state;
  const by = /Up|Shift/.test(name) ? -1 : 1;
  if (dialog?.kind === "checklist") return moveTo(state, dialog, dialog.index + by);
  if (dialog?.kind === "form") return editForm(dialog, { type: "key", name, raw: "" });
  if (dialog?.kind !== "menu") return undefined;
  const count = Math.max(1, itemsOf(dialog).length);
  return { ...dialog, index: (dialog.index + count + by) % count };
}

export function tick({ state }: Dashboard): Dialog | undefined {
  return state.dialog?.kind === "checklist" ? toggle(state, state.dialog) : undefined;
}

export function pick(dashboard: Dashboard, item: MenuItem | undefined): Outcome | Promise<Outcome> {
  if (item?.whyNot) return dashboard.say("refused", item.whyNot);
  if (item) dashboard.set({ dialog: undefined });
  return item?.run();
}

/** Handles input that the table of keys does not bind. */
export function typeInDialog(dashboard: Dashboard, dialog: Dialog, input: Input): Outcome | Promise<Outcome> {
  const key = input.type === "key" ? input.name : "";
  if (dialog.kind === "confirm") return /^[nNq]$/.test(key) ? dismiss(dashboard) : undefined;
  if (dialog.kind === "form") {
    const edited = editForm(dialog, input);
    dashboard.set({ dialog: edited });
    return edited.onChange?.(valuesOf(edited));
  }
  if (dialog.kind === "checklist" || dialog.query === undefined) {
    if (key === "j" || key === "k") return step(dashboard, key === "j" ? "Down" : "Up");
    const item = dialog.kind === "menu" ? dialog.items.find((each) => each.key === key) : undefined;
    return key === "q" ? dismiss(dashboard) : pick(dashboard, item);
  }
  const text = input.type === "paste" ? oneLine(input.text).slice(0, 80) : (typed(input) ?? "");
  let query = dialog.query + text;
  if (key === "Backspace") query = dialog.query.slice(0, -1);
  if (key === "Ctrl-u") query = "";
  return { ...dialog, query, index: 0 };
}

async function submit(dashboard: Dashboard, form: Form): Promise<Outcome> {
  // It closes at once, so that a second Enter cannot send it again.
  dashboard.set({ dialog: undefined });
  try {
    return await form.submit(valuesOf(form));
  } catch (error) {
    dashboard.set({ dialog: { ...form, error: messageWithHint(error) }, notice: undefined });
  }
}
