#!/usr/bin/env node
// The program's entry. Agents and scripts call the kernel commands on every tick, and loading code would be most of
// their time, so those run from one file whose compiled form is kept. So does a lane's runner, since a team
// starts dozens at once. All other commands load as ordinary modules.
import { QUICK_COMMANDS } from "./quick-commands.js";

declare const KERNEL_BUNDLE: string;
declare const RUNNER_BUNDLE: string;

// An `import` of one of Node's own modules would load all that it exports, such as the streams behind `fs`.
const fs = process.getBuiltinModule("node:fs");
const SLOW_TO_LOAD = /^(node:)?(child_process|crypto|net|timers\/promises)$/;

const words = commandWords(process.argv.slice(2));
if (QUICK_COMMANDS.includes(words[0] ?? "") && !process.argv.some((arg) => arg === "--help" || arg === "-h"))
  await runQuickly(KERNEL_BUNDLE, words[0] === "status" ? "status" : words.slice(0, 2).join("-"));
else if (words[0] === "lane" && words[1] === "run") await runQuickly(RUNNER_BUNDLE, "lane-run");
else await import(new URL("main.js", import.meta.url).href);

/** The arguments from the command on, without the global flags. */
function commandWords(args: string[]): string[] {
  const takesValue = (arg = ""): boolean => /^--(project|registry|runtime-root|goal-id|agent-id|format)$/.test(arg);
  return args.filter((arg, index) => !arg.startsWith("--") && !takesValue(args[index - 1]));
}

async function runQuickly(bundle: string, command: string): Promise<void> {
  const filename = `${import.meta.dirname}/${bundle}`;
  const cacheFile = `${filename}.${process.version}.${command.replace(/\W/g, "-").slice(0, 40)}.cache`;
  const cachedData = fs.existsSync(cacheFile) ? fs.readFileSync(cacheFile) : undefined;
  const { Script } = process.getBuiltinModule("node:vm");
  const script = new Script(fs.readFileSync(filename, "latin1"), { filename, cachedData });
  const { run } = script.runInThisContext()({}, lazyRequire(), import.meta.url) as typeof import("./quick.js");
  process.exitCode = await run(process.argv.slice(2));
  // V8 compiles each function when it is first called, so the cache is made after a run, and for each command.
  if (process.exitCode === 0 && script.cachedDataRejected !== false) keep(cacheFile, () => script.createCachedData());
}

function lazyRequire(): (name: string) => unknown {
  const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);
  return (name) => {
    if (!SLOW_TO_LOAD.test(name)) return require(name);
    const traps: ProxyHandler<object> = {
      get: (_, key) => require(name)[key],
      ownKeys: () => Reflect.ownKeys(require(name)),
    };
    return new Proxy({}, traps);
  };
}

function keep(path: string, content: () => Buffer): void {
  const draft = `${path}.${process.pid}`;
  try {
    fs.accessSync(import.meta.dirname, fs.constants.W_OK);
    fs.writeFileSync(draft, content(), { flush: true, mode: 0o644 });
    fs.renameSync(draft, path);
  } catch {
    // Where loopx is installed read-only, it compiles on each run.
  }
}
