import * as z from "zod/mini";
import { TRAITS } from "../../config/agent-traits.js";
import { type Team, workerOf } from "../../config/team.js";
import { type LoopxError, refusal } from "../../kernel/errors.js";
import { namesAgent } from "../../kernel/hosts.js";
import type { Worker } from "../../kernel/routing.js";
import { PERSON, SYSTEM } from "../../kernel/state/model.js";
import { checkedName } from "../../kernel/text.js";
import { suggest } from "../../system/suggest.js";
import type { Board } from "../board.js";
import { defineRecord } from "../records.js";
import { laneRows } from "./lanes.js";

const profileSchema = z.partial(z.object({ type: z.string(), role: z.string(), capabilities: z.array(z.string()) }));
type AgentProfile = z.output<typeof profileSchema>;
const profiles = defineRecord("agent", profileSchema);

export const knownAgents: (board: Board) => Promise<Map<string, AgentProfile>> = profiles.all;

/** Records an agent on first use, and afterwards only when its profile changes. */
export async function registerAgent(board: Board, id: string, profile: AgentProfile = {}): Promise<AgentProfile> {
  if (id === PERSON || id === SYSTEM) return {};
  const known = await profiles.get(board, id);
  const next = {
    type: profile.type ?? known?.type,
    role: profile.role ?? known?.role,
    capabilities: profile.capabilities ?? known?.capabilities,
  };
  if (JSON.stringify(next) !== JSON.stringify(known)) await profiles.put(board, id, next);
  return next;
}

/** A lane is recorded as an agent when it first writes. Once it has left the team, it must not pass for an outside one. */
export async function forgetAgent(board: Board, id: string): Promise<void> {
  const profile = await profiles.get(board, id);
  if (profile && Object.values(profile).every((value) => value === undefined)) await profiles.remove(board, id);
}

/** The caller, for routing: its lane's settings if it is a lane, or else the profile that it has declared. */
export async function callerAsWorker(board: Board, team: Team, declared: string[] = []): Promise<Worker> {
  const { id } = board.actor;
  // These names appear unquoted in the packet's shell command, so they must be plain.
  for (const name of declared) checkedName("capability", name);
  const lane = team.lanes.find((lane) => lane.id === id);
  const worker = lane ? workerOf(lane) : (await laneRows(board)).get(id)?.worker;
  if (worker) return { ...worker, lands: false, runs: false, capabilities: [...worker.capabilities, ...declared] };
  const outsider = outsideWorker(id, (await profiles.get(board, id)) ?? {}, team);
  return { ...outsider, capabilities: [...outsider.capabilities, ...declared] };
}

/** The known agents that are not lanes. */
export async function outsideWorkers(board: Board, team: Team): Promise<Worker[]> {
  const lanes = new Set([...team.lanes.map(({ id }) => id), ...(await laneRows(board)).keys()]);
  return [...(await knownAgents(board))].flatMap(([id, profile]) =>
    lanes.has(id) ? [] : outsideWorker(id, profile, team),
  );
}

function outsideWorker(id: string, { role = id, capabilities = [] }: AgentProfile, team: Team): Worker {
  // `turn run-once` would borrow the first lane's settings for this agent.
  const takes = id === PERSON || team.lanes.slice(0, 1).some(({ agent }) => !TRAITS[agent].prompted) ? "both" : "model";
  return { id, role, takes, capabilities };
}

export async function requireAssignable(board: Board, team: Team, name: string): Promise<void> {
  const problem = await unknownAgent(board, team, name);
  if (problem) throw problem;
}

/** Only a warning, since an agent may be named before its first use. A mistyped name would silently do nothing. */
export async function warnIfUnknown(board: Board, team: Team, name: string, effect: string): Promise<string[]> {
  const problem = await unknownAgent(board, team, name);
  return problem ? [`${problem.message} Until there is, this ${effect} nobody. ${problem.hint}`] : [];
}

async function unknownAgent(board: Board, team: Team, name: string): Promise<LoopxError | undefined> {
  const known = new Set([
    ...team.lanes.map(({ id }) => id),
    ...(await laneRows(board)).keys(),
    ...(await knownAgents(board)).keys(),
  ]);
  if ([...known].some((id) => namesAgent(name, id)) || name === PERSON || name === board.actor.id) return undefined;
  const hint =
    known.size > 0
      ? suggest(name, [...known])
      : `Add the lane to loopx.toml, or run loopx register-agent --agent-id ${name}`;
  return refusal("unknown_agent", `There is no lane or agent named ${name}.`, hint);
}
