import type { Command } from "commander";
import { buildProgram, loadCommand } from "../../src/cli/program.js";

/** The whole command tree, which the CLI itself loads one command at a time. */
export async function wholeProgram(): Promise<Command> {
  const program = buildProgram();
  for (const command of program.commands) await loadCommand(command);
  return program;
}
