#!/usr/bin/env node
import { hasCode } from "../kernel/errors.js";
import { runProgram } from "./program.js";

for (const stream of [process.stdout, process.stderr]) {
  // A reader that has seen enough, or a terminal that has closed, is no failure.
  stream.on("error", (error) => {
    if (!hasCode(error, "EPIPE", "EIO")) throw error;
  });
}
process.exitCode = await runProgram(process.argv.slice(2));
