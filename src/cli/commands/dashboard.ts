import type { Command } from "commander";
import type { Session } from "../../control/session.js";
import { action, type Invocation } from "../action.js";
import { exitOncePrinted, requireNoScope } from "../all-projects.js";
import { hasTerminal } from "../output.js";
import { anyStatus, anyStatusText } from "./status.js";

export default function dashboardCommand(command: Command): void {
  command.option("--all", "open on the page of every project, from any folder");
  command.addHelpText(
    "after",
    "\nPress ? inside for the keys. In a folder that is not connected it sets up a team first." +
      "\nWith no terminal, or with --json, it prints the status once.",
  );
  action(
    command,
    async (call: Invocation<{ all?: boolean }>) => {
      const { options, globals, format, session, interrupted } = call;
      const canDraw = hasTerminal() && process.env.TERM !== "dumb";
      if (!canDraw || format !== "text" || globals.dryRun) return anyStatus(call, { anyGoal: true });
      const { openDashboard, openOnProjects } = await import("../../tui/open.js");
      const open = (): Promise<Session> => session({ anyGoal: true });
      if (options.all) requireNoScope(globals);
      if (!options.all) await openDashboard(globals, open, interrupted());
      else if (!(await openOnProjects(globals, open, interrupted()))) return anyStatus(call);
      exitOncePrinted();
    },
    anyStatusText,
  );
}
