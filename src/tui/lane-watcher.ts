import { isDeepStrictEqual } from "node:util";
import type { WorkerView } from "../control/views/overview.js";
import { capturePane } from "../tmux/pane-view.js";
import { fromAnsi } from "./ansi.js";
import type { Dashboard } from "./dashboard.js";
import { layoutOf } from "./layout.js";
import { logTail } from "./pages/log.js";
import { hasPane, isBusy, selectedLane } from "./state.js";
import { type Line, plain, split, widthOf } from "./text.js";

/** How often the selected lane's pane is captured while it works. */
const POLL_MS = 400;
/** A lane may still print just after it changes state, so it is polled this many more times. */
const EXTRA_POLLS = 2;
const KEPT_LINES = 100;

/** Keeps the preview, or the open log, in step with the selected lane. Idle lanes are not polled. Returns a stop function. */
export function watchSelectedLane(dashboard: Dashboard): () => void {
  let subject: unknown;
  let timer: NodeJS.Timeout | undefined;
  let round = 0;

  const poll = async (lane: WorkerView, ownRound: number, pollsLeft: number): Promise<void> => {
    if (dashboard.state.page) await dashboard.reloadPage().catch(() => {});
    else {
      const preview = { lane: lane.key, lines: tidy(fromAnsi(await textOf(dashboard, lane))) };
      if (ownRound === round && !isDeepStrictEqual(preview, dashboard.state.preview)) dashboard.set({ preview });
    }
    if (ownRound === round && (isBusy(lane) || pollsLeft > 0))
      timer = setTimeout(poll, POLL_MS, lane, ownRound, pollsLeft - 1);
  };
  const stop = (): void => {
    round++;
    clearTimeout(timer);
  };
  const follow = (): void => {
    const { state } = dashboard;
    const lane = selectedLane(state);
    const isShown = state.page
      ? state.page.kind === "log"
      : !state.inbox && !state.typing && layoutOf(state).preview > 0;
    const next = isShown &&
      lane &&
      !lane.host && [
        dashboard.session.project.root,
        state.overview.goal_id,
        lane.key,
        lane.state,
        lane.reason,
        lane.claim?.since,
        state.page?.kind,
      ];
    if (isDeepStrictEqual(next, subject)) return;
    subject = next;
    stop();
    if (next && lane) timer = setTimeout(poll, 0, lane, round, EXTRA_POLLS);
  };
  const unsubscribe = dashboard.subscribe(follow);
  follow();
  return () => {
    unsubscribe();
    stop();
  };
}

/** What the lane's pane shows, or the end of its log once there is no pane. */
async function textOf({ session }: Dashboard, lane: WorkerView): Promise<string> {
  const { name, pane_id = "", state } = lane;
  if (state === "off") return "";
  const shown = hasPane(lane) ? await capturePane(pane_id, name, KEPT_LINES).catch(() => undefined) : undefined;
  return shown ?? logTail(session, name, 16_000).catch(() => "");
}

/** Without the blanks that pad a pane to its size. */
function tidy(lines: Line[]): Line[] {
  const end = lines.findLastIndex((each) => plain(each).trim() !== "") + 1;
  return lines
    .slice(Math.max(0, end - KEPT_LINES), end)
    .map((each) => split(each, Math.min(2000, widthOf(plain(each).trimEnd())))[0]);
}
