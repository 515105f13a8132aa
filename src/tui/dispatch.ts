import { typeInDialog } from "./actions/dialogs.js";
import { useMouse } from "./actions/mouse.js";
import { bindingFor } from "./bindings.js";
import type { Dashboard } from "./dashboard.js";
import type { Outcome } from "./dialog.js";
import { KEYS } from "./keys.js";
import { noteKey } from "./review/greeting.js";
import type { Input } from "./terminal/input.js";

/** The longest that one input may delay the next, even if the store does not answer. */
const INPUT_TIMEOUT_MS = 15_000;

/**
 * Handles inputs in order, each on the screen that the one before it left, so keys can be typed ahead.
 * Slow work, such as stopping a lane, says that it is busy, and later keys do not wait for it.
 */
export function inputHandler(dashboard: Dashboard): (input: Input) => Promise<void> {
  let queue = Promise.resolve();
  const untilSettled = (input: Input): Promise<void> =>
    new Promise((resolve) => {
      const { notice: before } = dashboard.state;
      const goOn = (): void => {
        clearTimeout(timer);
        unsubscribe();
        resolve();
      };
      const timer = setTimeout(goOn, INPUT_TIMEOUT_MS).unref();
      const unsubscribe = dashboard.subscribe(() => {
        const { notice } = dashboard.state;
        if (notice !== before && notice?.tone === "busy") goOn();
      });
      void dashboard.perform(() => handle(dashboard, input)).then(goOn);
    });
  return (input) => {
    queue = queue.then(() => untilSettled(input));
    return queue;
  };
}

function handle(dashboard: Dashboard, input: Input): Outcome | Promise<Outcome> {
  if (input.type === "mouse" && input.action === "other") return;
  const { notice } = dashboard.state;
  if (notice && notice.tone !== "busy") dashboard.set({ notice: undefined });
  if (input.type === "key") noteKey(dashboard);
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
