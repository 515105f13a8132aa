// The line on what has happened since the person last looked. A dashboard stays open all night in the team's tmux
// session, so only a key counts as a look.
import { sinceLastLook } from "../../control/views/last-look.js";
import type { Dashboard } from "../dashboard.js";

/** After this long without a key, the person is away, and the line keeps up with the board. */
const AWAY_MS = 5 * 60_000;
/** While nothing happens on the board, neither the line nor the time of the look is renewed more often. */
const RENEW_MS = 50_000;

interface Presence {
  keyAt: number;
  readAt: number;
  look?: { at: number; news: string };
  /** In order, so that a look cannot overtake the line that it would empty. */
  queue: Promise<unknown>;
}

const presences = new WeakMap<Dashboard, Presence>();

/** Says what has happened since the person last looked. Call it after the first frame. */
export function greet(dashboard: Dashboard): Promise<void> {
  const presence: Presence = { keyAt: Date.now(), readAt: 0, queue: Promise.resolve() };
  presences.set(dashboard, presence);
  let { session } = dashboard;
  dashboard.subscribe(() => {
    const { now } = dashboard.state;
    const isDue = now - presence.keyAt > AWAY_MS && now - presence.readAt > RENEW_MS;
    if (!isDue && session === dashboard.session) return;
    session = dashboard.session;
    void read(dashboard, presence);
  });
  return read(dashboard, presence);
}

export function noteKey(dashboard: Dashboard): void {
  const { session, state } = dashboard;
  const [presence, now] = [presences.get(dashboard), Date.now()];
  // That page is about every goal, and no look at this one.
  if (state.page?.kind === "projects") return;
  if (state.greeting) dashboard.set({ greeting: undefined });
  if (!presence) return;
  const { goal_id, news, inbox, columns } = state.overview;
  const seen = JSON.stringify([goal_id, news.at(-1), inbox.count, columns.done.count]);
  presence.keyAt = now;
  if (presence.look?.news === seen && now - presence.look.at < RENEW_MS) return;
  presence.look = { at: now, news: seen };
  const looked = enqueue(presence, () => sinceLastLook(session));
  // Quitting waits for what is performed.
  void dashboard.perform(() => looked);
}

function read(dashboard: Dashboard, presence: Presence): Promise<void> {
  presence.readAt = Date.now();
  return enqueue(presence, async () => {
    const greeting = await sinceLastLook(dashboard.session.with({ dryRun: true }));
    if (greeting !== dashboard.state.greeting) dashboard.set({ greeting });
  });
}

/** The dashboard is of use without this line, and it shows a board that cannot be read by itself. */
function enqueue(presence: Presence, work: () => Promise<unknown>): Promise<void> {
  const done = presence.queue.then(work).then(
    () => {},
    () => {},
  );
  presence.queue = done;
  return done;
}
