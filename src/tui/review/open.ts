import { label } from "../../kernel/state/todo.js";
import { printable } from "../../kernel/text.js";
import { openWork } from "../../review/open.js";
import { shellArgv } from "../../system/shell.js";
import type { Dashboard } from "../dashboard.js";
import { type Form, newForm } from "../dialog.js";
import { selectedLane } from "../state.js";
import { waitForEnter } from "../terminal/prompt.js";
import { subjectOf } from "./subject.js";

const TIP = "the tip";

/** People run the same command on one todo after another. */
const lastCommands = new WeakMap<Dashboard, string>();

export function open(dashboard: Dashboard): Form {
  const { session, state, terminal } = dashboard;
  const [todo, lane] = [subjectOf(state), selectedLane(state)];
  const names = new Map<string, string | undefined>();
  if (todo) names.set(label(todo.todo_id), todo.todo_id);
  if (lane && !lane.host && lane.state !== "off" && !state.page?.review) names.set(lane.name, lane.name);
  names.set(TIP, undefined);
  const choices = [...names.keys()];
  return newForm({
    title: "Try the work in a throwaway checkout",
    verb: "open",
    fields: [
      {
        name: "command",
        label: "Command",
        value: lastCommands.get(dashboard) ?? "",
        hint: "such as npm start; empty for a shell",
      },
      { name: "work", label: "Of", value: choices[0] ?? TIP, choices },
    ],
    submit: async ({ command, work }) => {
      lastCommands.set(dashboard, command);
      const argv = command.trim() ? shellArgv(command) : [];
      const say = (text: string): void => void process.stdout.write(`${printable(text)}\n`);
      const input = { name: names.get(work), command: argv, say };
      // What cannot be opened is refused before the screen is given up.
      await openWork(session.with({ dryRun: true }), { name: input.name });
      const { saved_ref, exit_code } = await terminal.lend(() =>
        openWork(session, input).finally(() => (argv.length > 0 ? waitForEnter() : undefined)),
      );
      const ending = argv.length > 0 ? `The command exited with ${exit_code}.` : `Closed the checkout of ${work}.`;
      return saved_ref ? `${ending} Your edits are kept at ${saved_ref}` : ending;
    },
  });
}
