// A merge or a revert waits for the validator, which can take minutes. The dashboard stays usable meanwhile.
import { refusal } from "../../kernel/errors.js";
import type { Dashboard } from "../dashboard.js";
import type { Outcome } from "../dialog.js";
import { failureDialog } from "./failure.js";

export function requireNoJob({ state: { job } }: Dashboard): void {
  if (job) throw refusal("busy", `${job.text} is still under way.`, "Wait for it, or cancel it with Ctrl-x.");
}

/** Returns at once. The outcome is shown when the work ends. */
export function startJob(dashboard: Dashboard, text: string, work: (signal: AbortSignal) => Promise<Outcome>): void {
  requireNoJob(dashboard);
  const controller = new AbortController();
  dashboard.set({ job: { text, since: Date.now(), cancel: () => controller.abort() } });
  const clock = setInterval(() => dashboard.set({}), 1000).unref();
  void dashboard.perform(async () => {
    const outcome = await work(controller.signal)
      .catch((error) => failureDialog(`${text} failed`, error, dashboard.state.size))
      .finally(() => {
        clearInterval(clock);
        dashboard.set({ job: undefined });
      });
    await dashboard.reloadPage();
    if (typeof outcome === "object") await untilNotTyping(dashboard);
    return outcome;
  });
}

export function quit({ state: { job }, terminal }: Dashboard): Outcome {
  if (!job) return terminal.quit();
  const run = (): void => {
    job.cancel();
    terminal.quit();
  };
  return { kind: "confirm", title: "Quit?", text: `${job.text} is still under way.`, verb: "cancel it and quit", run };
}

/** A dialog that opens by itself must not replace one that is being filled in, nor take keys that are meant for a lane. */
function untilNotTyping(dashboard: Dashboard): Promise<void> {
  return new Promise((resolve) => {
    const check = (): void => {
      if (dashboard.state.dialog || dashboard.state.typing) return;
      unsubscribe();
      resolve();
    };
    const unsubscribe = dashboard.subscribe(check);
    check();
  });
}
