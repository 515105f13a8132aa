import { adapterFor } from "../agents/adapters.js";
import { type AgentName, MODEL_AGENTS, TRAITS } from "../config/agent-traits.js";
import { type Lane, newLane, TEAM_FILE, usesWorktrees } from "../config/team.js";
import { openSession, type Session, type SessionOptions } from "../control/session.js";
import { type DoctorCheck, extensionChecks, sandboxCheck } from "../extensions/doctor.js";
import { hasCode, LoopxError, messageOf, refusal } from "../kernel/errors.js";
import { listOf, plural } from "../kernel/text.js";
import { requireSandboxes } from "../launcher/team/sandbox-check.js";
import { ADAPTER_AGENTS } from "../runtime/lane/outside-lane.js";
import { findProgram } from "../system/files.js";
import { git } from "../system/git.js";
import { tmux } from "../tmux/tmux.js";
import { Repository } from "../workspace/repository.js";

const OLDEST_TMUX = 3.2;

/** Checks this machine and project. With an agent type, it checks what that agent needs to run without tmux. */
export async function doctor(options: SessionOptions, agentType?: string): Promise<{ checks: DoctorCheck[] }> {
  const checks: DoctorCheck[] = [];
  const check = async (id: string, required: boolean, look: () => Promise<string>): Promise<void> => {
    try {
      checks.push({ id, ok: true, required, detail: await look(), fix: null });
    } catch (error) {
      const fix = error instanceof LoopxError ? error.hint : null;
      const isFatal = required && !hasCode(error, "not_connected");
      checks.push({ id, ok: false, required: isFatal, detail: messageOf(error), fix });
    }
  };
  const runsLanes = agentType === undefined;
  await check("node", true, async () => `Node ${process.versions.node}`);
  await check("git", runsLanes, () => git("/", ["--version"]));
  await check("tmux", runsLanes, tmuxVersion);

  let session: Session | undefined;
  let lanes: Lane[] = [];
  await check("project", true, async () => {
    session = await openSession(options, { anyGoal: true });
    return `${session.project.root}, goal ${session.goalId}`;
  });
  const project = session;
  if (project) {
    await check("kernel", true, async () => {
      const [problem] = await project.store.integrityProblems();
      if (problem) throw refusal("kernel_damaged", problem, "Run loopx state verify");
      return `${plural(await project.read((board) => board.tx.lastEventId()), "event")}, no damage`;
    });
    await check("team", true, async () => {
      lanes = (await project.team()).lanes;
      return `${plural(lanes.length, "lane")} in ${TEAM_FILE}`;
    });
    const needsGit = runsLanes && usesWorktrees(lanes);
    await check("repository", needsGit, async () => {
      const commit = await Repository.required(project.project.root).baseCommit(undefined);
      return `at ${commit.slice(0, 7)}`;
    });
    await check("validator", false, async () => {
      const { validate } = await project.read(async (board) => board.goal.policy);
      if (validate) return validate;
      throw refusal("no_validator", "None is set, so work is unchecked.", "Set one: loopx goal set --validate CMD");
    });
    const confined = lanes.filter(({ sandbox }) => sandbox);
    if (confined.length > 0)
      await check("lane-sandbox", true, async () => {
        const warnings = await requireSandboxes(project, lanes, process.env);
        return [`It works for ${listOf(confined.map(({ id }) => id))}.`, ...warnings].join(" ");
      });
    await project.close();
    checks.push(...(await extensionChecks(project.project)).map((each) => ({ ...each, required: false })));
  }
  checks.push(await sandboxCheck());

  const named = agentOfType(agentType);
  const ofType = named ? [newLane(named, named, "shared")] : [];
  const wanted = runsLanes ? lanes : ofType;
  const others = runsLanes && !wanted.some(({ agent }) => TRAITS[agent].prompted) ? (["codex", "claude"] as const) : [];
  for (const lane of [...wanted, ...others.map((agent) => newLane(agent, agent, "shared"))]) {
    const program = (await adapterFor(lane)).program(lane);
    if (!program || checks.some(({ id }) => id === `agent:${program.name}`)) continue;
    await check(`agent:${program.name}`, wanted.includes(lane), async () => {
      const path = findProgram(program.name, { ...process.env, ...lane.env }, project?.project.root);
      if (path) return path;
      throw refusal("agent_missing", `${program.name} is not on PATH.`, program.install);
    });
  }
  if (runsLanes) await check("terminal", false, embeddedTerminal);
  return { checks };
}

function agentOfType(type: string | undefined): AgentName | undefined {
  const agent = Object.entries(ADAPTER_AGENTS).find(([adapter]) => adapter === type)?.[1] ?? type;
  return MODEL_AGENTS.find((name) => name === agent);
}

async function tmuxVersion(): Promise<string> {
  const version = await tmux.version();
  if (!(Number.parseFloat(version) < OLDEST_TMUX)) return `tmux ${version}`;
  throw refusal("tmux_too_old", `tmux ${version} is too old.`, `Install tmux ${OLDEST_TMUX} or later.`);
}

async function embeddedTerminal(): Promise<string> {
  try {
    await import("node-pty");
    return "node-pty is built";
  } catch {
    const hint = "Install a C++ compiler and Python, then install loopx again with install scripts on.";
    throw refusal("no_pty", "node-pty is not built, so the dashboard's i key does not work. All else does.", hint);
  }
}
