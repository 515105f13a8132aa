// Puts a lane's agent and its checks in their sandbox, and tries that before a model is paid.
import { mkdirSync, mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { AgentRequest } from "../../agents/adapter.js";
import { adapterFor } from "../../agents/adapters.js";
import { agentHome } from "../../agents/confine/agent-home.js";
import type { Lane } from "../../config/team.js";
import { laneThatConfines, sandboxRequest } from "../../control/team/sandbox.js";
import { printable, tail } from "../../kernel/text.js";
import { confinedExecutor, executorIn } from "../../sandbox/executor.js";
import { machineProblem } from "../../sandbox/machine.js";
import { openSandbox, type SandboxRequest, sandboxUnavailable } from "../../sandbox/open-sandbox.js";
import type { Executor } from "../../system/executor.js";
import { type Env, removeFolder } from "../../system/files.js";
import { localExecutor } from "../../system/local-executor.js";
import { runProcess } from "../../system/process.js";
import type { Worktree } from "../../workspace/worktree.js";
import { ownCargoFolders } from "../environment/cargo.js";
import type { CheckContext, LaneContext } from "../types.js";
import { laneFolder } from "./files.js";

/** Of the lane's own folder, which is within the store's. */
const LANE_FILES = ["bin", "turn-bin", "prompt.md", "role.json"];
const PROBE_MS = 60_000;

export function checkExecutor({ context, todo }: CheckContext, tree: Worktree | undefined): Executor {
  const lane = laneThatConfines(context.team, context.lane, todo);
  return lane ? confinedExecutor(requestFor(context, lane, tree), context.executor) : context.executor;
}

/** How to start an agent whose variables would be `env`, of which `turn` are the turn's. Close its sandbox afterwards. */
export async function confineAgent(
  context: LaneContext,
  env: Env,
  turn: Env,
): Promise<Pick<AgentRequest, "executor" | "env" | "sandbox">> {
  const { lane, executor, workspace } = context;
  if (!lane.sandbox) return { executor, env };
  const { confinesCommands, readable } = await adapterFor(lane);
  const request = requestFor(context, lane, workspace.worktree);
  const home = agentHome(laneFolder(context.session.project, context.session.goalId, lane.id));
  mkdirSync(home, { recursive: true, mode: 0o700 });
  const sandbox = await openSandbox({
    ...request,
    turn,
    readable: [...(request.readable ?? []), ...(readable?.({ cwd: workspace.cwd, env }) ?? [])],
    writable: [...(request.writable ?? []), home],
  });
  return {
    sandbox,
    env: sandbox.withRelay(env),
    executor: confinesCommands ? executor : executorIn(sandbox, executor),
  };
}

function requestFor(context: LaneContext, lane: Lane, tree: Worktree | undefined): SandboxRequest {
  const { session, env, log, workspace } = context;
  const own = laneFolder(session.project, session.goalId, context.lane.id);
  const artifacts = join(own, "artifacts");
  // A build folder that cargo would share with the user's checkout is closed, so the agent needs the tree's too.
  const folders = { ...(tree && ownCargoFolders(env, tree)), LOOPX_PANE_ARTIFACT_DIR: artifacts };
  for (const folder of Object.values(folders)) mkdirSync(folder, { recursive: true, mode: 0o700 });
  const say = (text: string): void => log.say("notice", text);
  return {
    ...sandboxRequest(session, lane, { env, folder: tree?.path ?? workspace.cwd, say }),
    readable: LANE_FILES.map((name) => join(own, name)),
    writable: Object.values(folders),
    variables: { ...folders, LOOPX_VISIBLE_ARTIFACT_DIR: artifacts },
  };
}

/** Refuses a sandboxed lane unless `loopx` starts in a sandbox with its very settings. */
export async function requireSandbox(
  lane: Lane,
  { session, env }: Pick<LaneContext, "session" | "env">,
): Promise<void> {
  if (!lane.sandbox) return;
  const problem = (await machineProblem()) ?? (await (await adapterFor(lane)).sandboxProblem?.(lane, env));
  if (problem) throw sandboxUnavailable(lane.id, problem.cause, problem.hint);
  const cwd = mkdtempSync(join(tmpdir(), "loopx-probe-"));
  try {
    const request = { ...sandboxRequest(session, lane, { env, folder: cwd }), onDenial() {} };
    const sandbox = await openSandbox(request);
    const spec = { argv: ["loopx", "--version"], cwd, env: sandbox.withRelay(env), timeoutMs: PROBE_MS };
    const { exitCode, output } = await runProcess(executorIn(sandbox, localExecutor), spec).finally(sandbox.close);
    const cause = `a trial command failed in it (${tail(printable(output).trim(), 300)})`;
    if (exitCode !== 0) throw sandboxUnavailable(lane.id, cause, "Check its writable and readable paths.");
  } finally {
    removeFolder(cwd);
  }
}
