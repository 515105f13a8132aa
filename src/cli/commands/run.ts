import type { Command } from "commander";
import { badInput } from "../../kernel/errors.js";
import { shortId } from "../../kernel/state/todo.js";
import type { ConnectedTeam } from "../../launcher/team/connect-team.js";
import { EXIT_CODES } from "../../launcher/team/until-done.js";
import { previewRun, runTask } from "../../run/run.js";
import { connectForRun } from "../../run/start.js";
import type { RunOptions, RunResult, RunStarted } from "../../run/types.js";
import { action, type Invocation, number } from "../action.js";
import { hasTerminal, say } from "../output.js";
import { askInTerminal } from "../run/ask.js";
import { printDiff } from "../run/diff.js";
import { connectedText, endingText, startedText, VERDICTS } from "../run/text.js";

const DIFF_LINES = 120;

type Options = Omit<RunOptions, "signal" | "ask">;
/** A dry run has no ending, and where it would connect, no todo either. */
type Ran = { connected: ConnectedTeam | null } & (RunResult | RunStarted | { text: string });

export default function runCommand(command: Command): void {
  action(
    command
      .argument("[text...]", "what to do; or the id of a todo, to go on with it")
      .option("--lane <id>", "the lane that does it; the first model lane unless given")
      .option("--validate <command>", "a check that runs as well as the goal's")
      .option("--repair", "start although the validator is red; the work must turn it green")
      .option("--timeout-seconds <n>", "give up after this long, and keep the work", number)
      .option("--wait-for-quota", "wait for the window instead of stopping")
      .addHelpText("after", "\nIt connects first if need be. Exits 0 if done, 3 if it must wait, 1 if it failed."),
    run,
    (ran) => {
      if ("reason" in ran) return endingText(ran);
      const start = "todo_id" in ran ? startedText(ran, true) : `Would run: ${ran.text}`;
      return [ran.connected && connectedText(ran.connected, true), start].filter(Boolean).join("\n");
    },
  );
}

async function run(call: Invocation<Options>): Promise<Ran> {
  const { options, globals, format } = call;
  const text = sentenceIn(call.args.filter((word) => word !== undefined));
  const { connected = null } = await connectForRun(globals, text, options);
  // With no board or no loopx.toml yet, there is no more to tell.
  if (globals.dryRun)
    return { connected, ...(connected ? { text } : await previewRun(await call.session(), text, options)) };
  const screen = format === "text" ? process.stdout : process.stderr;
  if (connected) say(connectedText(connected), screen);
  const session = await call.session();
  const ran = await runTask(session, text, {
    ...options,
    screen,
    signal: call.interrupted(),
    ask:
      format === "text" && hasTerminal() ? (question, signal) => askInTerminal(session, question, signal) : undefined,
    onStarted: (started) => say(startedText(started), screen),
  });
  if (format === "text" && ran.status === "done")
    printDiff(ran.diff, `loopx todo diff ${shortId(ran.todo_id)}${ran.goal_flag}`, DIFF_LINES);
  if (ran.reason === "done") return { ...ran, connected };
  call.setExitCode(EXIT_CODES[ran.reason]);
  const error = `${VERDICTS[ran.reason]} ${ran.stopped?.cause ?? ""}`.trim();
  const failure = { error_code: ran.reason, error, hint: ran.stopped?.commands[0] ?? "Run it again to go on." };
  return { ...ran, connected, ...failure };
}

/** Words need no quotes, but a flag among them, as in `remove the --json flag`, would silently drop out. */
function sentenceIn(words: string[]): string {
  const line = process.argv.slice(2).filter((arg) => arg !== "--");
  const given = words.filter((word) => word !== "--");
  const isWhole = given.length === 0 || line.some((_, start) => given.every((word, at) => line[start + at] === word));
  if (isWhole) return words.join(" ");
  throw badInput("bad_usage", "A flag stands in the middle of the sentence.", "Put the sentence in quotes.");
}
