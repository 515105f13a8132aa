import { once } from "node:events";
import { text } from "node:stream/consumers";
import { project, scriptLane } from "../support/lanes.js";
import type { Sandbox } from "../support/sandbox.js";

/** An agent that writes the file which its todo names last. */
export const WRITES = `name=$(echo "$LOOPX_TODO_TEXT" | awk '{print $NF}'); echo "working on $name"; echo made >> "$name"
loopx todo complete --evidence "Wrote $name." --caveat "I did not try Windows."`;

export function withAgent(body = WRITES, options: Parameters<typeof project>[0] = {}) {
  return project({ team: scriptLane(), validate: "true", ...options, scripts: { bot: body, ...options.scripts } });
}

/** Starts a run in a pipe. `output` is all that it has printed so far. */
export function startRun(box: Sandbox, ...args: string[]) {
  const child = box.start(["run", ...args]);
  const run = {
    child,
    output: "",
    ended: Promise.all([once(child, "close"), text(child.stderr)]).then(([[code]]) => code),
  };
  child.stdout.on("data", (chunk) => {
    run.output += chunk;
  });
  return run;
}
