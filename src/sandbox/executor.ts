import { PassThrough } from "node:stream";
import type { Executor, ProcessSpec, RunningProcess } from "../system/executor.js";
import { findProgram } from "../system/files.js";
import { lineSplitter } from "../system/process.js";
import { envArgv, type OpenSandbox, openSandbox, type SandboxRequest } from "./open-sandbox.js";

/** With these, the sandbox's own program would load libraries that a confined command may have written. */
const LOADER = /^(LD|DYLD)_/;
const LONGEST_LINE = 100_000;

/** Starts each program in a sandbox that is open already. */
export function executorIn(sandbox: OpenSandbox, executor: Executor): Executor {
  return { start: (spec) => startIn(sandbox, executor, spec) };
}

/** Starts each program in a sandbox of its own. One that succeeds has done without what it was denied, so that is not shown. */
export function confinedExecutor(request: SandboxRequest, executor: Executor): Executor {
  return {
    async start(spec) {
      const sandbox = await openSandbox({ ...request, onDenial() {} });
      try {
        const child = await startIn(sandbox, executor, { ...spec, env: sandbox.withRelay(spec.env) });
        const ended = child.ended.then(async () => {
          if ((await child.exited) !== 0) sandbox.denials.forEach(request.onDenial);
          await sandbox.close();
        });
        return { ...child, ended, end: () => child.end().then(() => ended) };
      } catch (error) {
        await sandbox.close();
        throw error;
      }
    },
  };
}

async function startIn(sandbox: OpenSandbox, executor: Executor, spec: ProcessSpec): Promise<RunningProcess> {
  const [program = ""] = spec.argv;
  if (!findProgram(program, spec.env, spec.cwd)) throw new Error(`spawn ${program} ENOENT`);
  const entries = Object.entries(spec.env);
  const loader = Object.fromEntries(entries.filter(([name]) => LOADER.test(name)));
  const child = await executor.start({
    ...spec,
    argv: [...sandbox.prefix, ...(Object.keys(loader).length > 0 ? envArgv(loader) : []), ...spec.argv],
    env: Object.fromEntries(entries.filter(([name]) => !LOADER.test(name))),
  });
  const lines = [child.stdout, child.stderr].map((stream) => {
    const splitter = lineSplitter(sandbox.noteOutput, LONGEST_LINE);
    stream?.on("data", (chunk) => splitter.push(String(chunk)));
    return splitter;
  });
  // A failure's output goes to the next attempt and to the person, so it ends with what the sandbox denied.
  const stderr = child.stderr?.pipe(new PassThrough(), { end: false }) ?? null;
  const ended = child.ended.then(async () => {
    for (const splitter of lines) splitter.flush();
    const denials = (await child.exited) === 0 ? [] : sandbox.denials;
    stderr?.end(denials.map((text) => `\n${text}`).join(""));
    await new Promise(setImmediate);
  });
  return { ...child, stderr, ended, end: () => child.end().then(() => ended) };
}
