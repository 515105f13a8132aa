import { writeWithoutStreams } from "./output.js";
import { runProgram } from "./program.js";

/** What the quick bundle gives to `start.ts`. */
export function run(args: string[]): Promise<number> {
  writeWithoutStreams();
  return runProgram(args);
}
