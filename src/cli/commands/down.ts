import type { Command } from "commander";
import { otherRunningGoals } from "../../control/project/several-goals.js";
import { label } from "../../kernel/state/todo.js";
import { plural } from "../../kernel/text.js";
import { down, type Stopped } from "../../launcher/team/down.js";
import { haltAfter } from "../../maintenance/halt.js";
import { action, type Invocation } from "../action.js";
import { lines, notes } from "../output.js";

export default function downCommand(command: Command): void {
  action(
    command
      .option("--drain", "let running turns finish first")
      .option("--all-hosts", "on a shared board, also tell the lanes of other hosts to stop"),
    async ({ session, options, globals, interrupted }: Invocation<{ drain?: boolean; allHosts?: boolean }>) => {
      try {
        const opened = await session();
        // Asked first, since this command may end with the tmux session that it runs in.
        const other_goals = await otherRunningGoals(opened).catch(() => []);
        const stopped = await down(opened, { drain: options.drain, allHosts: options.allHosts, signal: interrupted() });
        return { ...stopped, other_goals };
      } catch (error) {
        throw await haltAfter(error, globals);
      }
    },
    (stopped) =>
      lines(
        stoppedText(stopped),
        elsewhereText(stopped),
        ...stopped.other_goals.map(
          (id) => `The team of ${id} goes on running. Stop it with loopx down --goal-id ${id}`,
        ),
        notes(stopped.warnings),
      ),
  );
}

function elsewhereText({ other_hosts, told_other_hosts }: Stopped): string | false {
  const hosts = other_hosts.join(", ");
  if (told_other_hosts) return `The lanes on ${hosts} have been told to stop.`;
  return hosts !== "" && `Lanes go on running on ${hosts}. Stop those too with loopx down --all-hosts`;
}

function stoppedText({ session_name, stopped_lanes, released_todo_ids }: Stopped): string {
  if (!session_name && stopped_lanes.length === 0) return "The team is not running.";
  const released = released_todo_ids.map(label).join(", ");
  return `Stopped ${plural(stopped_lanes.length, "lane")}.${released && ` Back on the board, with any work saved: ${released}`}`;
}
