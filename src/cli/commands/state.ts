import type { Command } from "commander";
import { rebuildState, streamEvents, verifyState } from "../../control/audit.js";
import { moveState } from "../../control/move-state.js";
import { plural } from "../../kernel/text.js";
import { action, type Invocation } from "../action.js";
import { lines, printJson } from "../output.js";
import { passwordNotice, STORE_HELP, storeArgument } from "../store-argument.js";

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

  action(
    state
      .command("move")
      .description("Carry the whole history to another store, verify it there, and seal this one")
      .requiredOption("--to <store>", STORE_HELP, storeArgument),
    ({ globals, options }: Invocation<{ to: string }>) => moveState(globals, options.to),
    (moved) =>
      lines(
        `The board is in ${moved.to}: ${plural(moved.events, "event")} in ${plural(moved.goals, "goal")}.`,
        `${moved.from} is sealed.`,
        moved.overridden && "Change or unset LOOPX_STORE, which still names it.",
        passwordNotice(moved.password_file),
      ),
  );
}
