#!/usr/bin/env node
// The program's entry. Agents and scripts call some commands on every tick, and a team starts dozens of runners at
// once. Loading code would be most of their time, so those run from one file whose compiled form is kept. All other
// commands load as ordinary modules. This file is built as CommonJS, which spares Node starting its module loader.

/** The file of each command that has one. scripts/build.mjs makes them. */
declare const BUNDLES: Record<string, string | undefined>;

// An `import` of one of Node's own modules would load all that it exports, such as the streams behind `fs`.
const fs = process.getBuiltinModule("node:fs");
const SLOW_TO_LOAD = /^(node:)?(child_process|crypto|net|timers\/promises|fs\/promises)$/;
const RUNNER_SETTLES_MS = 1000;

const args = process.argv.slice(2);
const [command = "", subcommand = ""] = commandWords();
const bundle = Object.hasOwn(BUNDLES, command) ? BUNDLES[command] : undefined;
// Work that is left hanging, with nothing to wait for, must not pass for a success.
process.exitCode = 1;
if (bundle && !args.some((arg) => arg === "--help" || arg === "-h")) void runQuickly(bundle);
else void import(urlOf("main.mjs"));

/** The arguments from the command on, without the global flags. */
function commandWords(): string[] {
  const takesValue = (arg = ""): boolean => /^--(project|registry|runtime-root|goal-id|agent-id|format)$/.test(arg);
  return args.filter((arg, index) => !arg.startsWith("--") && !takesValue(args[index - 1]));
}

function urlOf(file: string): string {
  return process.getBuiltinModule("node:url").pathToFileURL(`${__dirname}/${file}`).href;
}

async function runQuickly(file: string): Promise<void> {
  const filename = `${__dirname}/${file}`;
  const name = /^(todo|gate|quota|lane)$/.test(command) ? `${command}-${subcommand}` : command;
  const cacheFile = `${filename}.${process.version}.${name.replace(/\W/g, "-").slice(0, 40)}.cache`;
  const cachedData = fs.existsSync(cacheFile) ? fs.readFileSync(cacheFile) : undefined;
  const { Script } = process.getBuiltinModule("node:vm");
  const script = new Script(fs.readFileSync(filename, "latin1"), { filename, cachedData });
  // V8 compiles each function when it is first called, so the cache is made after a run, and for each command.
  let isCached = script.cachedDataRejected === false;
  const cache = (): void => {
    if (!isCached) keep(cacheFile, () => script.createCachedData());
    isCached = true;
  };
  const settle = (): void => {
    cache();
    keepHeapSmall();
  };
  if (name === "lane-runner") setTimeout(settle, RUNNER_SETTLES_MS).unref();
  const { run } = script.runInThisContext()({}, lazyRequire, urlOf(file)) as typeof import("./quick.js");
  process.exitCode = await run(args);
  if (process.exitCode === 0) cache();
}

/** V8 would let a runner's heap grow to several times what is in use. As flags of `node`, these void all compiled code. */
function keepHeapSmall(): void {
  const { setFlagsFromString } = process.getBuiltinModule("node:v8");
  for (const flag of ["--semi-space-growth-factor=1", "--heap-growing-percent=30"]) setFlagsFromString(flag);
}

function lazyRequire(name: string): unknown {
  if (!SLOW_TO_LOAD.test(name)) return require(name);
  const traps: ProxyHandler<object> = {
    get: (_, key) => require(name)[key],
    ownKeys: () => Reflect.ownKeys(require(name)),
  };
  return new Proxy({}, traps);
}

function keep(path: string, content: () => Buffer): void {
  const draft = `${path}.${process.pid}`;
  try {
    fs.accessSync(__dirname, fs.constants.W_OK);
    fs.writeFileSync(draft, content(), { flush: true, mode: 0o644 });
    fs.renameSync(draft, path);
  } catch {
    // Where loopx is installed read-only, it compiles on each run.
  }
}
