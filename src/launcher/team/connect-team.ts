// `connect`, with the sandbox for model lanes where this machine can enforce it.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { type AgentName, TRAITS } from "../../config/agent-traits.js";
import { type Lane, newLane, TEAM_FILE } from "../../config/team.js";
import {
  agentsOnPath,
  type Connected,
  type ConnectInput,
  connect,
  pathsToConnect,
} from "../../control/project/connect.js";
import { actorOf, loadTeam, type SessionOptions } from "../../control/session.js";
import { requirePerson } from "../../kernel/authority.js";
import { refusal } from "../../kernel/errors.js";
import type { Env } from "../../system/files.js";
import { sandboxProblems } from "./sandbox-check.js";

export interface SandboxChoice {
  /** The agents that this machine can confine. */
  sandboxed: AgentName[];
  /** Why it cannot confine the others, and what to install. */
  problems: { cause: string; hint: string }[];
}

export interface ConnectedTeam extends Connected {
  /** Why the sandbox is off, where it was wanted. */
  sandbox_problems?: SandboxChoice["problems"];
}

export async function chooseSandbox(agents: AgentName[], env: Env): Promise<SandboxChoice> {
  const found = await Promise.all(agents.map((agent) => problemsOf([newLane(agent, agent, "worktree")], env)));
  return {
    sandboxed: agents.filter((_, index) => found[index]?.length === 0),
    problems: [...new Map(found.flat().map((problem) => [problem.cause, problem])).values()],
  };
}

/** Gives the sandbox to the lanes of a new `loopx.toml` that can have it. A file that is there stays as it is. */
export async function connectPreferringSandbox(options: SessionOptions, input: ConnectInput): Promise<ConnectedTeam> {
  const env = options.env ?? process.env;
  const isNew = !existsSync(join(pathsToConnect(options).root, TEAM_FILE));
  const { sandboxed, problems } = await chooseSandbox(isNew ? agentsOnPath(env) : [], env);
  return { ...(await connect(options, { ...input, sandboxed })), sandbox_problems: problems };
}

/** Gives the sandbox to every model lane, in a new `loopx.toml` or the one that is there, or else changes nothing. */
export async function connectWithSandbox(options: SessionOptions, input: ConnectInput): Promise<ConnectedTeam> {
  const env = options.env ?? process.env;
  const { root } = pathsToConnect(options);
  const file = { path: join(root, TEAM_FILE), name: TEAM_FILE, root };
  const isNew = !existsSync(file.path);
  const agents = agentsOnPath(env);
  const lanes = isNew ? agents.map((agent) => newLane(agent, agent, "worktree")) : await modelLanes(root);
  const [problem] = await problemsOf(lanes.length > 0 ? lanes : [newLane("shell", "shell", "worktree")], env);
  if (problem)
    throw refusal(
      "sandbox_unavailable",
      `This machine cannot enforce the sandbox: ${problem.cause}.`,
      `${problem.hint} Or connect with --no-sandbox.`,
    );
  if (lanes.length === 0) {
    const none = { cause: "there is no model lane", hint: `Add one to ${TEAM_FILE}.` };
    return { ...(await connect(options, input)), sandbox_problems: [none] };
  }
  if (isNew) return connect(options, { ...input, sandboxed: agents });

  requirePerson(actorOf(options, env), `change ${TEAM_FILE}`);
  const { sandboxModelLanes } = await import("../../config/team-edit.js");
  sandboxModelLanes({ ...file, dryRun: true });
  const connected = await connect(options, input);
  sandboxModelLanes({ ...file, dryRun: options.dryRun });
  return { ...connected, sandboxed: [...new Set([...connected.sandboxed, ...lanes.map(({ id }) => id)])] };
}

async function modelLanes(root: string): Promise<Lane[]> {
  return (await loadTeam(root)).lanes.filter(({ agent }) => TRAITS[agent].prompted);
}

/** Each cause is a clause, with no full stop. */
async function problemsOf(lanes: Lane[], env: Env): Promise<SandboxChoice["problems"]> {
  return (await sandboxProblems(lanes, env)).map(({ cause, hint }) => ({ cause: cause.replace(/\.$/, ""), hint }));
}
