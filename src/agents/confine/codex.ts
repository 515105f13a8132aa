// Codex in a sandboxed lane. Its own sandbox cannot hide the store within a readable checkout within a hidden home
// folder, nor tell one port from another. So its commands and file access go to a server in loopx's.
import { existsSync, lstatSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import type { Lane } from "../../config/team.js";
import { executorIn } from "../../sandbox/executor.js";
import type { SandboxProblem } from "../../sandbox/machine.js";
import { existing } from "../../sandbox/paths.js";
import { type Env, findProgram, homeOf, readIfPresent } from "../../system/files.js";
import { parseJson } from "../../system/json.js";
import type { AgentRequest, AgentResult } from "../adapter.js";
import { checkoutsOf } from "../project/checkout.js";
import { codexHome, foldersOf, hasForeignSettings, userConfig } from "../project/codex-trust.js";
import { agentHome } from "./agent-home.js";
import { serveExec } from "./exec-server.js";
import { hookScripts } from "./hook-scripts.js";
import { type Confined, outsideEnv, writeConfiningShell } from "./outside.js";
import { probe, refused, undoing } from "./probe.js";

const FLAGS = /^(-[sC]|--(sandbox|cd|add-dir|yolo|dangerously-|approve-for-me|remote|trust|worktree))/;
const KEYS = /^(-c=?|--config=)?\s*(sandbox_\w+|default_permissions|permissions|projects|project_root_markers)\s*[.=]/;
const FOREIGN =
  "An agent may have changed the .codex settings in this lane, so Codex loads neither them nor AGENTS.md. It does once your checkout has the same.";

export async function codexProblem(lane: Lane, env: Env): Promise<SandboxProblem | undefined> {
  const environments = join(codexHome(env), "environments.toml");
  const culprit =
    lane.args.find((arg) => FLAGS.test(arg) || KEYS.test(arg)) ??
    Object.keys(env).find((name) => name.startsWith("CODEX_EXEC_SERVER_") && env[name]) ??
    (existsSync(environments) ? environments : undefined);
  return (
    undoing(culprit, lane) ??
    probe({ name: "codex", install: "npm install -g @openai/codex", env }, async (trial, folder) => {
      let hasConnected = false;
      const server = await serveExec(async () => {
        hasConnected = true;
        return undefined;
      });
      const quiet = ["features.plugins=false", "features.apps=false", "analytics.enabled=false"];
      const args = ["debug", "prompt-input", ...quiet.flatMap((setting) => ["-c", setting])];
      await trial(args, { CODEX_HOME: folder, CODEX_EXEC_SERVER_URL: server.url }).finally(server.close);
      return hasConnected;
    })
  );
}

/** The user's own hooks and skills run inside, so their scripts must be seen there. */
export function codexScripts(env: Env): string[] {
  const home = codexHome(env);
  const named = hookScripts([userConfig(env).hooks, parseJson(readIfPresent(join(home, "hooks.json")))], env);
  return [join(home, "hooks"), join(home, "skills"), join(homeOf(env), ".agents", "skills"), ...named];
}

/** Codex may read these again while it runs. Only what exists can be kept read-only, and git ignores an empty folder. */
export function codexSettingsFolders(place: Pick<AgentRequest, "cwd" | "env">): string[] {
  return foldersOf(checkoutsOf(place).lane).flatMap((folder) => {
    if (existing([folder])[0] !== folder) return [];
    const path = join(folder, ".codex");
    const found = lstatSync(path, { throwIfNoEntry: false });
    if (!found) mkdirSync(path);
    // A link would make its target readable.
    return !found || found.isDirectory() ? path : [];
  });
}

export async function confineCodex<Result extends AgentResult>(
  request: Confined,
  run: (request: AgentRequest) => Promise<Result>,
): Promise<Result | AgentResult> {
  const { lane, cwd, sandbox } = request;
  const env = outsideEnv(request);
  const problem = await codexProblem(lane, env);
  if (problem) return refused(problem);
  if (hasForeignSettings(request)) request.onActivity({ kind: "notice", text: FOREIGN });
  const server = await serveExec(() =>
    executorIn(sandbox, request.executor).start({
      argv: [findProgram("codex", env) ?? "codex", "exec-server", "--listen", "stdio"],
      cwd,
      env: { ...request.env, CODEX_HOME: agentHome(request.laneFolder) },
    }),
  );
  // Codex runs its hooks by itself, with this shell.
  const SHELL = writeConfiningShell(request, []);
  return run({ ...request, env: { ...env, SHELL, CODEX_EXEC_SERVER_URL: server.url } }).finally(server.close);
}
