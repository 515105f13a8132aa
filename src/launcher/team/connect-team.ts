// `connect`, with the sandbox for model lanes where this machine can enforce it.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { TRAITS } from "../../config/agent-traits.js";
import { TEAM_FILE } from "../../config/team.js";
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
import { machineProblem, type SandboxProblem } from "../../sandbox/machine.js";

export interface ConnectedTeam extends Connected {
  /** Why the sandbox is off, where it was wanted. */
  sandbox_problem?: SandboxProblem;
}

/** Gives the sandbox to the lanes of a new `loopx.toml`, if the machine has one. A file that is there stays as it is. */
export async function connectPreferringSandbox(options: SessionOptions, input: ConnectInput): Promise<ConnectedTeam> {
  const isNew = !existsSync(join(pathsToConnect(options).root, TEAM_FILE));
  if (!isNew || agentsOnPath(options.env).length === 0) return connect(options, input);
  const sandbox_problem = await machineProblem();
  return { ...(await connect(options, { ...input, sandbox: !sandbox_problem })), sandbox_problem };
}

/** Gives the sandbox to every model lane, in a new `loopx.toml` or the one that is there, or else changes nothing. */
export async function connectWithSandbox(options: SessionOptions, input: ConnectInput): Promise<ConnectedTeam> {
  const env = options.env ?? process.env;
  const { root } = pathsToConnect(options);
  const file = { path: join(root, TEAM_FILE), name: TEAM_FILE, root };
  const isNew = !existsSync(file.path);
  const lanes = isNew ? agentsOnPath(env) : await modelLanes(root);
  const problem = await machineProblem();
  if (problem)
    throw refusal(
      "sandbox_unavailable",
      `This machine cannot enforce the sandbox: ${problem.cause}.`,
      `${problem.hint} Or connect with --no-sandbox.`,
    );
  if (lanes.length === 0) {
    const sandbox_problem = { cause: "there is no model lane", hint: `Add one to ${TEAM_FILE}.` };
    return { ...(await connect(options, input)), sandbox_problem };
  }
  if (isNew) return connect(options, { ...input, sandbox: true });

  requirePerson(actorOf(options, env), `change ${TEAM_FILE}`);
  const { sandboxModelLanes } = await import("../../config/team-edit.js");
  sandboxModelLanes({ ...file, dryRun: true });
  const connected = await connect(options, input);
  sandboxModelLanes({ ...file, dryRun: options.dryRun });
  return { ...connected, sandboxed: [...new Set([...connected.sandboxed, ...lanes])] };
}

async function modelLanes(root: string): Promise<string[]> {
  return (await loadTeam(root)).lanes.flatMap(({ agent, id }) => (TRAITS[agent].prompted ? id : []));
}
