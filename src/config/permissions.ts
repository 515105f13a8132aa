// What a new lane may do, whether `connect`, a preset or `lane add` makes it.
import { type AgentName, TRAITS } from "./agent-traits.js";
import type { Lane } from "./team.js";

export type Permissions = Partial<Pick<Lane, "sandbox" | "writable" | "readable" | "domains" | "network" | "allow">>;

/** The keys for a new model lane in a team with these lanes. `derived` is the project's own `allow`. */
export function permissionsFor(agent: AgentName, lanes: Lane[], derived: string[]): Permissions {
  const confined = sandboxFor(agent, lanes);
  const allow = [...new Set(lanes.flatMap((lane) => lane.allow))];
  // In a sandbox, an entry still matters if it names one of the agent's tools.
  if (confined) return { ...confined, allow: TRAITS[agent].listed && allow.length > 0 ? allow : undefined };
  if (TRAITS[agent].sandboxed) return { network: lanes.find((lane) => lane.agent === agent)?.network ?? true };
  return TRAITS[agent].listed ? { allow: allow.length > 0 ? allow : derived } : {};
}

/** If any model lane has the sandbox, so does a new one, with the limits of a lane of the same agent or else the first. */
export function sandboxFor(agent: AgentName, lanes: Lane[]): Permissions | undefined {
  const confined = lanes.filter((lane) => lane.sandbox && TRAITS[lane.agent].prompted);
  const { sandbox, writable, readable, domains } = confined.find((lane) => lane.agent === agent) ?? confined[0] ?? {};
  return sandbox ? { sandbox, writable, readable, domains } : undefined;
}
