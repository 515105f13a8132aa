// The demo drives the ordinary commands, exactly as a person or a script would.

import { execFile, type StdioOptions, spawn } from "node:child_process";
import { cpSync, mkdtempSync, realpathSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import * as z from "zod/mini";
import { adapterFor } from "../agents/adapters.js";
import { newLane } from "../config/team.js";
import { unindexProject } from "../control/project/registry.js";
import { refusal } from "../kernel/errors.js";
import { inheritable } from "../runtime/lane/env.js";
import { type Env, findProgram } from "../system/files.js";
import { git } from "../system/git.js";
import { loopxArgv, packageRoot } from "../system/installation.js";
import { tmux } from "../tmux/tmux.js";
import { Repository, UNATTENDED } from "../workspace/repository.js";

const GOAL = "textkit";
const PACE_MS = { watched: 1500, headless: 100 };
const POLL_MS = 500;

const TODOS = [
  { step: "slug", text: "Add slug(text)", detail: 'slug("Hi, You!") is "hi-you".' },
  { step: "truncate", text: "Add truncate(text, most)", detail: 'truncate("abcdef", 4) is "abc…".' },
  { step: "count", text: "Add count(text)", detail: 'count("a b c") is 3.' },
  {
    step: "permalink",
    text: "Add permalink(text), on top of slug",
    detail: 'permalink("Big News") is "/posts/big-news".',
    after: "1",
  },
  { step: "initials", text: "Add initials(text)", detail: 'initials("Lane One") is "LO".' },
];

export interface DemoInput {
  agent?: "codex" | "claude";
  /** A person watches, and answers the gate. */
  watched: boolean;
  signal: AbortSignal;
  /** Where progress goes when nobody watches the dashboard. */
  progress: NodeJS.WriteStream;
}

export interface DemoResult {
  project: string;
  goal_id: string;
  finished: boolean;
  done: number;
  left: number;
  commits: string[];
}

export async function runDemo(input: DemoInput): Promise<DemoResult> {
  const { agent, watched } = input;
  const { LOOPX_STORE: _, ...env } = inheritable(process.env);
  await tmux.version();
  if (agent && !findProgram(agent)) {
    const lane = newLane(agent, agent, "shared");
    const install = (await adapterFor(lane)).program(lane)?.install;
    throw refusal("agent_missing", `${agent} is not on PATH.`, `Leave out --agent, or run ${install}`);
  }
  const root = await scratchRepository(input);
  const demo = new Demo(root, env);
  await demo.loopx(
    "connect",
    "--goal-id",
    GOAL,
    "--objective",
    "Grow textkit, a small text library",
    "--validate",
    "node --test",
  );
  await demo.loopx("quota", "set", "--slots", "12", ...(agent ? ["--max-tokens", "2000000", "--max-usd", "5"] : []));
  for (const { step, text, detail, after } of TODOS) {
    const how = agent ? `${detail} Put it in src/${step}.js, with a test in test/.` : detail;
    const run = agent ? [] : ["--run", `node work.mjs ${step}`];
    await demo.loopx("todo", "add", text, "--detail", how, ...run, ...(after ? ["--after", after] : []));
  }
  if (agent) {
    await demo.loopx("todo", "add", "Write a short README", "--for-role", "writer", "--after", "4");
    await demo.loopx("gate", "add", "Should textkit get a README?", "--blocks", "6");
  }
  try {
    await (watched ? demo.watch(input.signal) : demo.runHeadless(input));
  } finally {
    await demo.loopx("down");
    // It is no project of the user's, for `status --all` to list.
    unindexProject(root, env);
  }
  return demo.result();
}

async function scratchRepository({ agent, watched }: DemoInput): Promise<string> {
  const root = join(realpathSync(mkdtempSync(join(tmpdir(), "loopx-demo-"))), GOAL);
  const filter = (source: string): boolean => !agent || basename(source) !== "work.mjs";
  cpSync(join(packageRoot(), "examples", "demo"), root, { recursive: true, filter });
  const pace = `env = { DEMO_PACE_MS = "${watched ? PACE_MS.watched : PACE_MS.headless}", NODE_OPTIONS = "--test-reporter=dot" }`;
  const settings = `agent = "${agent ?? "shell"}"\n${{ shell: pace, codex: "network = true", claude: 'allow = ["node *"]' }[agent ?? "shell"]}`;
  writeFileSync(
    join(root, "loopx.toml"),
    `[[lane]]\nid = "builder"\ncount = 2\n${settings}\n\n[[lane]]\nid = "writer"\n${settings}\n`,
  );
  await git(root, ["init", "--quiet", "--initial-branch=main"]);
  await git(root, ["add", "--all"]);
  const env = await Repository.required(root).committer();
  await git(root, [...UNATTENDED, "commit", "--quiet", "--no-gpg-sign", "--message", "Start textkit"], { env });
  return root;
}

class Demo {
  constructor(
    private readonly root: string,
    private readonly env: Env,
  ) {}

  loopx(...args: string[]): Promise<unknown> {
    const [node = "", ...rest] = loopxArgv("--json", ...args);
    return new Promise((resolve, reject) => {
      execFile(node, rest, { cwd: this.root, env: this.env }, (error, stdout, stderr) => {
        if (error) reject(refusal("demo_failed", `loopx ${args[0]} failed: ${stdout || stderr}`, "Run loopx doctor"));
        else resolve(JSON.parse(stdout));
      });
    });
  }

  /** Returns when the viewer leaves. Inside tmux, attaching returns at once, so it then polls for clients. */
  async watch(signal: AbortSignal): Promise<void> {
    const { session_name } = z.object({ session_name: z.string() }).parse(await this.loopx("up", "--detach"));
    await this.show(["attach"], "inherit", signal);
    const viewers = (): Promise<string> => tmux.run(["list-clients", "-t", `=${session_name}:`]).catch(() => "");
    while (!signal.aborted && (await viewers())) await delay(POLL_MS);
  }

  async runHeadless({ progress, signal }: DemoInput): Promise<void> {
    const gatesSchema = z.object({
      gates: z.array(z.object({ gate_id: z.string(), gate: z.object({ cause: z.optional(z.string()) }) })),
    });
    while (!signal.aborted) {
      await this.show(["up", "--until-done"], ["ignore", progress, progress], signal);
      const { gates } = gatesSchema.parse(await this.loopx("gate", "list"));
      // A gate about a failing branch or repeated failures is left for a real person.
      const planned = gates.filter(({ gate }) => gate.cause === undefined || gate.cause === "command");
      if (planned.length === 0) return;
      progress.write("\nNo terminal, so the demo answers the gate as the person would.\n");
      for (const { gate_id } of planned) await this.loopx("gate", "approve", gate_id, "--note", "Go ahead.");
    }
  }

  async result(): Promise<DemoResult> {
    const schema = z.object({ counts: z.object({ done: z.number(), open: z.number(), blocked: z.number() }) });
    const { done, open, blocked } = schema.parse(await this.loopx("status")).counts;
    const log = await git(this.root, ["log", "--reverse", "--format=%h %s", `main..loopx/${GOAL}`, "--"]);
    const left = open + blocked;
    return { project: this.root, goal_id: GOAL, finished: left === 0, done, left, commits: log ? log.split("\n") : [] };
  }

  private async show(args: string[], stdio: StdioOptions, signal: AbortSignal): Promise<void> {
    const [node = "", ...rest] = loopxArgv(...args);
    const child = spawn(node, rest, { cwd: this.root, env: this.env, stdio, signal });
    await new Promise((resolve) => child.once("close", resolve).once("error", () => {}));
  }
}
