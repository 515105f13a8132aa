import { ignoreClosedPipes, writeWithoutStreams } from "./output.js";
import { runProgram } from "./program.js";

/** Whether each command in this bundle prints once and ends. */
declare const PRINTS_ONCE: boolean;

/** What a quick bundle gives to `start.ts`. */
export function run(args: string[]): Promise<number> {
  if (PRINTS_ONCE) writeWithoutStreams();
  else ignoreClosedPipes();
  return runProgram(args);
}
