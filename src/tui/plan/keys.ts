import { type KeyTable, lazy } from "../bindings.js";
import type { Dashboard } from "../dashboard.js";

const page = (): Promise<typeof import("./page.js")> => import("./page.js");

// biome-ignore format: a table reads best with one row to a key
export const PLAN_KEYS: KeyTable = [
  { title: "Plans", bindings: [
    { keys: ["N"], title: "Plan from a sentence", scopes: ["boards"], hint: ({ focus, overview: { columns } }) => focus === "todos" && Object.values(columns).every(({ count }) => count === 0) && "plan", run: lazy(page, "ask") },
    { keys: ["y"], title: "On its page: approve it", scopes: ["plan"], hint: "approve", keyOnly: true, run: lazy(page, "approve") },
    { keys: ["e"], title: "Or edit it in your editor", scopes: ["plan"], hint: "edit", keyOnly: true, run: lazy(page, "edit") },
    { keys: ["n"], title: "Or reject it", scopes: ["plan"], hint: "reject", keyOnly: true, run: lazy(page, "reject") },
  ] },
];

export async function openPlan(dashboard: Dashboard, gateId: string): Promise<void> {
  return (await page()).open(dashboard, gateId);
}

/** Opens each plan once, when it is written or as soon afterwards as the person is only looking at the boards. */
export function openPlansAsTheyCome(dashboard: Dashboard): void {
  const shown = new Set<string>();
  const look = (): void => {
    const { overview, page, inbox, dialog, typing } = dashboard.state;
    const keyOf = (gateId: string): string => `${dashboard.session.project.root} ${overview.goal_id} ${gateId}`;
    if (page?.gateId) shown.add(keyOf(page.gateId));
    const item = overview.inbox.items.find(({ plan, id }) => plan && !shown.has(keyOf(id)));
    if (!item || page || inbox || dialog || typing) return;
    shown.add(keyOf(item.id));
    void dashboard.perform(() => openPlan(dashboard, item.id));
  };
  dashboard.subscribe(look);
  look();
}
