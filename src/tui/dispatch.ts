import { setTimeout as delay } from "node:timers/promises";
import { typeInDialog } from "./actions/dialogs.js";
import { useMouse } from "./actions/mouse.js";
import { bindingFor } from "./bindings.js";
import type { Dashboard } from "./dashboard.js";
import type { Outcome } from "./dialog.js";
import { KEYS } from "./keys.js";
import type { Input } from "./terminal/input.js";

/** How long keys that were typed ahead wait for slow work, such as stopping a lane, before they go on without it. */
const PATIENCE_MS = 1000;

/** Handles inputs in order, each on the screen that the one before it left. */
export function inputHandler(dashboard: Dashboard): (input: Input) => Promise<void> {
  let queue = Promise.resolve();
  return (input) => {
    queue = queue.then(() =>
      Promise.race([dashboard.perform(() => handle(dashboard, input)), delay(PATIENCE_MS, undefined, { ref: false })]),
    );
    return queue;
  };
}

function handle(dashboard: Dashboard, input: Input): Outcome | Promise<Outcome> {
  if (input.type === "mouse" && input.action === "other") return;
  const { notice } = dashboard.state;
  if (notice && notice.tone !== "busy") dashboard.set({ notice: undefined });
  const { state, capture } = dashboard;
  const binding = input.type === "key" ? bindingFor(KEYS, state, input.name) : undefined;
  if (binding && input.type === "key") {
    const whyNot = binding.whyNot?.(state);
    return whyNot ? dashboard.say("refused", whyNot) : binding.run(dashboard, input.name);
  }
  if (capture) return capture.send(input);
  if (input.type === "mouse") return useMouse(dashboard, input);
  if (state.dialog) return typeInDialog(dashboard, state.dialog, input);
  if (input.type === "paste")
    dashboard.say("refused", "Pasted text is not taken as keys. Press n to paste it into a new todo.");
}
