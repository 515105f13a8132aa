import type { Command } from "commander";
import { action } from "../action.js";
import { hasTerminal } from "../output.js";
import { statusAmongGoals, statusText } from "./status.js";

export default function dashboardCommand(command: Command): void {
  command.addHelpText(
    "after",
    "\nPress ? inside for the keys. In a folder that is not connected it sets up a team first." +
      "\nWith no terminal, or with --json, it prints the status once.",
  );
  action(
    command,
    async ({ globals, format, session, interrupted }) => {
      const canDraw = hasTerminal() && process.env.TERM !== "dumb";
      if (!canDraw || format !== "text" || globals.dryRun) return statusAmongGoals(await session({ anyGoal: true }));
      const { openDashboard } = await import("../../tui/open.js");
      await openDashboard(globals, () => session({ anyGoal: true }), interrupted());
    },
    statusText,
  );
}
