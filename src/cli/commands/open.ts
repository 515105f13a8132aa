import type { Command } from "commander";
import { badInput } from "../../kernel/errors.js";
import { openWork } from "../../review/open.js";
import { action } from "../action.js";
import { say } from "../output.js";

export default function openCommand(command: Command): void {
  action(
    command
      .usage("[options] [name] [-- command...]")
      .argument("[name]", "a todo or a lane; by default the tip")
      .argument("[command...]", "after --, what to run there; by default your shell"),
    async ({ session, args, format, globals, setExitCode }) => {
      // The parser drops the `--`, which alone tells a name from a command.
      const dashes = process.argv.indexOf("--");
      const given = dashes < 0 ? [] : process.argv.slice(dashes + 1);
      const [name, ...extra] = args.slice(0, args.length - given.length);
      if (extra.length > 0)
        throw badInput("bad_usage", "Name one todo or lane.", "Put -- before a command: loopx open 14 -- npm start");
      const opened = await openWork(await session(), {
        name,
        command: given,
        quietStdout: format !== "text",
        say: (text) => say(text, process.stderr),
      });
      setExitCode(opened.exit_code);
      return format === "text" && !globals.dryRun ? undefined : opened;
    },
    ({ commit, port }) => `It would open ${commit.slice(0, 7)}, with PORT=${port}.`,
  );
}
