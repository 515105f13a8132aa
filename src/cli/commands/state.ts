import type { Command } from "commander";
import { rebuildState, streamEvents, verifyState } from "../../control/audit.js";
import { plural } from "../../kernel/text.js";
import { action } from "../action.js";
import { printJson } from "../output.js";

export function stateCommand(state: Command): void {
  action(
    state.command("verify").description("Check for damage, and that a replay of the events gives the same board"),
    async ({ session }) => verifyState(await session({ anyGoal: true })),
    ({ goals, events }) => `The state is sound: ${plural(events, "event")} in ${plural(goals, "goal")}.`,
  );

  action(
    state.command("rebuild").description("Make every projection again from the events"),
    async ({ session }) => rebuildState(await session({ anyGoal: true })),
    ({ events }) => `Rebuilt from ${plural(events, "event")}.`,
  );

  action(state.command("export").description("Print every event as JSON Lines"), async ({ session, globals }) => {
    const opened = await session({ anyGoal: true });
    for (const goalId of globals.goalId ? [globals.goalId] : await opened.store.goalIds()) {
      for await (const page of streamEvents(opened.with({ goalId }))) page.forEach(printJson);
    }
    return undefined;
  });
}
