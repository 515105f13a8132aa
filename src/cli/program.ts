import { Command, CommanderError } from "commander";
import { badInput } from "../kernel/errors.js";
import { addGlobalOptions, bindOutcome, type Outcome } from "./action.js";
import { CATALOG, GROUPS } from "./catalog.js";
import { formatIn, printFailure } from "./output.js";
import { addPythonOptions, COMMAND_ALIASES } from "./python-spellings.js";

declare const LOOPX_VERSION: string;

/** The command tree, with each top-level command still empty until `loadCommand` fills it in. */
export function buildProgram(): Command {
  const program = new Command("loopx")
    .description("Run a team of coding agents on one board, within a budget, landing only checked work.")
    .version(LOOPX_VERSION, "-V, --version", "print the version")
    .enablePositionalOptions()
    .exitOverride()
    .configureOutput({ outputError: () => {} })
    .configureHelp({ showGlobalOptions: false });
  addGlobalOptions(program, { hidden: false });
  for (const [name, { summary }] of Object.entries(CATALOG))
    program
      .command(name)
      .description(summary)
      .aliases(COMMAND_ALIASES[name] ?? []);
  program.helpInformation = overview;
  return program.hook("preSubcommand", (_, command) => loadCommand(command));
}

export async function loadCommand(command: Command): Promise<void> {
  (await CATALOG[command.name()]?.load())?.(command, loadCommand);
  const finish = (each: Command): void => {
    addGlobalOptions(each, { hidden: true });
    addPythonOptions(each);
    // Only the subcommand that runs needs these.
    each.hook("preSubcommand", (_, subcommand) => finish(subcommand));
  };
  finish(command.enablePositionalOptions());
}

/** Runs one command line, prints its result or failure, and gives the exit code. */
export async function runProgram(args: string[]): Promise<number> {
  const program = buildProgram();
  const outcome: Outcome = { exitCode: 0 };
  bindOutcome(program, outcome);
  try {
    await program.parseAsync(args[0] === "help" ? [...args.slice(1), "--help"] : withDefaultCommand(program, args), {
      from: "user",
    });
    return outcome.exitCode;
  } catch (error) {
    const format = outcome.format ?? formatIn(args, process.env);
    if (!(error instanceof CommanderError)) return printFailure(error, format);
    if (error.exitCode === 0) return 0;
    const [message = "", suggestion] = error.message.replace(/^error: /, "").split("\n");
    const cause =
      error.code === "commander.help"
        ? "Name a subcommand."
        : `${message.charAt(0).toUpperCase()}${message.slice(1).replace(/\.$/, "")}.`;
    const hint = `${suggestion ? `${suggestion.slice(1, -1)} ` : ""}See ${pathReached(program)} --help`;
    return printFailure(badInput("bad_usage", cause, hint), format);
  }
}

/** The command words that were understood before parsing stopped. */
function pathReached(command: Command): string {
  const [word = ""] = command.args;
  const next = command.commands.find((each) => each.name() === word || each.aliases().includes(word));
  return next ? `${command.name()} ${pathReached(next)}` : command.name();
}

/** Bare `loopx`, with or without global flags, opens the dashboard. */
function withDefaultCommand(program: Command, args: string[]): string[] {
  for (let index = 0; index < args.length; index++) {
    const [flag, inline] = (args[index] ?? "").split("=");
    const option = program.options.find(({ long }) => long === flag && long !== "--version");
    if (!option) return args;
    if (option.required && inline === undefined) index++;
  }
  return ["dashboard", ...args];
}

function overview(): string {
  const [everyDay, ...others] = GROUPS;
  const inGroup = (group: string): string[] => Object.keys(CATALOG).filter((name) => CATALOG[name]?.group === group);
  return [
    "loopx runs a team of coding agents on one board. Alone, it opens the dashboard.",
    "",
    ...inGroup(everyDay).map((name) => `  ${name.padEnd(11)}${CATALOG[name]?.summary}`),
    "",
    ...others
      .filter((group) => inGroup(group).length > 0)
      .map((group) => `${group.padEnd(17)}${inGroup(group).join("  ")}`),
    "",
    "Every command takes --json, --dry-run, --project DIR, --goal-id G, --agent-id A.",
    "Learn more with loopx COMMAND --help",
    "",
  ].join("\n");
}
