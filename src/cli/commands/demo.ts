import { type Command, Option } from "commander";
import { describeMet } from "../../kernel/criteria.js";
import { badInput } from "../../kernel/errors.js";
import { plural } from "../../kernel/text.js";
import { type DemoInput, runDemo } from "../../maintenance/demo.js";
import { quote } from "../../system/shell.js";
import { action, type Invocation } from "../action.js";
import { hasTerminal, lines, section } from "../output.js";

export default function demoCommand(command: Command): void {
  action(
    command.addOption(
      new Option("--agent <name>", "give the work to a real agent, which costs money").choices(["codex", "claude"]),
    ),
    async ({ options, format, globals, interrupted, setExitCode }: Invocation<Pick<DemoInput, "agent">>) => {
      if (globals.dryRun) throw badInput("bad_usage", "The demo has no preview.", "It works only in a scratch folder.");
      const watched = format === "text" && hasTerminal();
      const progress = format === "text" ? process.stdout : process.stderr;
      const result = await runDemo({ agent: options.agent, watched, progress, signal: interrupted() });
      if (!watched && !result.finished) setExitCode(1);
      return result;
    },
    ({ project, goal_id, done, left, criteria, commits, merged }) =>
      lines(
        `\nThe demo has ended: ${plural(done, "todo")} done${left > 0 ? `, ${left} left` : ""}${criteria ? `; criteria: ${describeMet(criteria)}` : ""}.`,
        section(`Checked commits on loopx/${goal_id}${merged ? ", which you have merged" : ""}`, commits.join("\n")),
        `\nLook around: cd ${quote(project)} && loopx events`,
        commits.length > 0 && !merged && "There, loopx review shows the work, and loopx merge brings it into main.",
        'In your own repository, try loopx run "one task", or loopx plan "a goal"',
      ),
  );
}
