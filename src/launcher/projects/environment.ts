// The environment in which another project's team runs.
import { existsSync, mkdirSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { envForOthers } from "../../control/project/other-projects.js";
import { inheritable } from "../../runtime/lane/env.js";
import type { Env } from "../../system/files.js";
import { launchFolder, readLaunch, type TeamOf } from "../team/launch.js";

/** These lead to the programs of one login, which a reboot ends. */
const LOGIN_VARIABLES = [
  ...["SSH_AUTH_SOCK", "SSH_AGENT_PID", "DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR"],
  ...["DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY"],
];
/** Where loopx keeps its own state, which the restart has to share with its caller. */
const STATE_VARIABLES = ["HOME", "XDG_STATE_HOME"];

/**
 * What `up` was started with, so that a team gets its own keys and tmux server and not the caller's.
 * Only what a reboot makes stale comes from `now`.
 */
export function envForRestart(saved: Env, now: Env): Env {
  const env: Env = { ...saved, TMUX_PANE: undefined };
  for (const name of LOGIN_VARIABLES) env[name] = now[name] ?? saved[name];
  for (const name of STATE_VARIABLES) env[name] = now[name];
  if (env.TMPDIR && !existsSync(env.TMPDIR)) env.TMPDIR = now.TMPDIR;
  // Version managers put a folder on PATH that lasts for one shell. The caller's shell has its successor.
  const folders = saved.PATH?.split(delimiter) ?? [];
  if (folders.some((folder) => !existsSync(folder)))
    env.PATH = [...new Set([...folders, ...(now.PATH?.split(delimiter) ?? [])])].join(delimiter);
  return env;
}

/** A reboot empties /tmp, and tmux makes the folder only of a socket that it names itself. */
export function makeSocketFolder(env: Env): void {
  mkdirSync(dirname(socketOf(env)), { recursive: true, mode: 0o700 });
}

/**
 * For a process that moves from its own project to another: what has to change in its environment `own`, so that
 * tmux means that team's server, and nothing that it starts is led back to the first project.
 */
export function envForVisit(team: TeamOf, own: Env): Env {
  const env = envForOthers(inheritable(own));
  const started = readLaunch(launchFolder(team))?.env;
  const isElsewhere = started && socketOf(started) !== socketOf(own);
  return isElsewhere ? { ...env, LOOPX_TMUX_SOCKET: socketOf(started) } : env;
}

/** The path of the socket that tmux uses in an environment. */
function socketOf({ LOOPX_TMUX_SOCKET: named, TMUX: inside, TMUX_TMPDIR: folder }: Env): string {
  if (named?.includes("/")) return join("/", named);
  if (!named && inside) return inside.split(",")[0] as string;
  return join(folder || "/tmp", `tmux-${process.getuid?.()}`, named || "default");
}
