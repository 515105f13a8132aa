// Reaching the user's connected projects from any folder.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { type Actor, requirePerson } from "../../kernel/authority.js";
import { refusal } from "../../kernel/errors.js";
import { PERSON } from "../../kernel/state/model.js";
import { RELAYED_VARIABLE } from "../../sandbox/relay/protocol.js";
import type { Env } from "../../system/files.js";
import { shellLine } from "../../system/shell.js";
import { actorOf, Session, type SessionOptions } from "../session.js";
import { openStore } from "./open-store.js";
import { findProject, type Project } from "./project.js";
import { type IndexEntry, indexedProjects, isGone, unindexProject } from "./registry.js";

export const PROJECT_GONE = "project_gone";

/** Every connected project. A lane, its checks and its sandbox reach only their own board. */
export function connectedProjects(options: SessionOptions): IndexEntry[] {
  const env = options.env ?? process.env;
  const actor: Actor = env[RELAYED_VARIABLE] || env.LOOPX_LANE_ID ? { id: "a lane" } : actorOf(options, env);
  requirePerson(actor, "reach other projects");
  return indexedProjects(env);
}

/** Finds that very project, whatever the caller's folder and variables name. */
export function findIndexed(entry: IndexEntry): Project {
  const { root, registry } = entry;
  if (!isGone(entry)) return findProject({ project: root, registry, env: {} });
  const forget = `To take it off this list: ${shellLine(["loopx", "connect", "--forget", root])}`;
  throw existsSync(root)
    ? refusal(PROJECT_GONE, "Its .loopx folder is gone.", `Run loopx state restore there to bring it back. ${forget}`)
    : refusal(PROJECT_GONE, "Its folder is gone.", `If it was moved, run loopx connect where it is now. ${forget}`);
}

/** The caller's `LOOPX_STORE` is about the caller's own project. */
export function envForOthers(env: Env): Env {
  return { ...env, LOOPX_STORE: undefined };
}

/** A session, on no goal yet, that saves nothing and leaves an older store as it is. */
export async function openToRead(project: Project, env: Env): Promise<Session> {
  return new Session(project, await openStore(project, envForOthers(env)), "", { id: PERSON }, true);
}

/** Takes a project that is gone off the list. One that is there stays, since `down` and `--goal-id` find it by that. */
export function forgetProject(options: SessionOptions, folder: string): { forgotten: string } {
  const root = resolve(options.cwd ?? process.cwd(), folder);
  const entry = connectedProjects(options).find((each) => each.root === root);
  if (!entry) throw refusal("not_connected", `${root} is not a listed project.`, "See them with loopx status --all");
  if (!isGone(entry))
    throw refusal("still_connected", `${root} is still a project.`, "Run loopx down there and delete .loopx first.");
  if (!options.dryRun) unindexProject(root, options.env ?? process.env);
  return { forgotten: root };
}
