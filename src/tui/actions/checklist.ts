import type { Dashboard } from "../dashboard.js";
import type { Checklist, Outcome } from "../dialog.js";
import { layoutOf } from "../layout.js";
import type { State } from "../state.js";
import { dialogRows, shownRows } from "../views/dialog.js";
import { inside } from "../views/panel.js";

export function moveTo(state: State, list: Checklist, index: number): Checklist {
  return { ...list, seen: seenBy(state, list), index: (index + list.items.length) % list.items.length };
}

export function toggle(state: State, list: Checklist, index = list.index): Checklist {
  const items = list.items.map((item, at) => (at === index ? { ...item, ticked: !item.ticked } : item));
  return { ...moveTo(state, list, index), items };
}

/** Nothing is accepted unseen: while a ticked item has not been on the screen, this scrolls to it instead. */
export function acceptTicked(dashboard: Dashboard, list: Checklist): Outcome | Promise<Outcome> {
  const { state } = dashboard;
  const seen = seenBy(state, list);
  const unseen = list.items.findIndex(({ ticked }, index) => ticked && !seen.includes(index));
  if (unseen >= 0) {
    dashboard.set({ dialog: moveTo(state, list, unseen) });
    const isTooTall = unseen === list.index;
    return dashboard.say(
      "refused",
      isTooTall
        ? "This one does not fit. Leave it out, or enlarge the window."
        : "There are more. Look, then press Enter again.",
    );
  }
  const ticked = list.items.flatMap(({ ticked }, index) => (ticked ? index : []));
  if (ticked.length === 0) return dashboard.say("refused", "Nothing is ticked. Space ticks one, and Esc cancels.");
  dashboard.set({ dialog: undefined });
  return list.submit(ticked);
}

/** The items that have been shown whole, now or before. */
function seenBy(state: State, list: Checklist): number[] {
  const area = { width: state.size.columns, height: layoutOf(state).dialog };
  const [all, shown] = [dialogRows(list, inside(area).width), shownRows(list, area)];
  const rowsOf = (rows: typeof all, item: number): number => rows.filter(({ index }) => index === item).length;
  return list.items.flatMap((_, item) =>
    list.seen.includes(item) || rowsOf(shown, item) === rowsOf(all, item) ? item : [],
  );
}
