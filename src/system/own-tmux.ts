import { lstatSync, mkdirSync, mkdtempSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import type { Env } from "./files.js";
import { shortHash } from "./ids.js";

/** A socket's path holds about 100 bytes, and tmux adds a folder and the socket's name. */
const LONGEST_BASE = 32;

/** An environment whose `tmux` finds none of the user's servers. Commands with the same `place` share their own. */
export function withOwnTmux(env: Env, place: string): Env {
  const { TMUX: _server, TMUX_PANE: _pane, ...rest } = env;
  const { TMPDIR = "" } = env;
  const isShort = isAbsolute(TMPDIR) && Buffer.byteLength(TMPDIR) <= LONGEST_BASE;
  // tmux falls back to the user's folder if this one is missing, but fails if it is no folder.
  const folder = (isShort && socketFolder(TMPDIR, place)) || socketFolder("/tmp", place) || "/dev/null";
  return { ...rest, TMUX_TMPDIR: folder };
}

/** Undefined if it cannot be made. */
function socketFolder(base: string, place: string): string | undefined {
  const uid = process.getuid?.();
  const parent = join(base, `loopx-tmux-${uid}`);
  try {
    mkdirSync(parent, { recursive: true, mode: 0o700 });
    const stats = lstatSync(parent);
    // Another user may have taken the name.
    if (!stats.isDirectory() || stats.uid !== uid) return mkdtempSync(`${parent}-`);
    const folder = join(parent, shortHash(place).slice(0, 8));
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    return folder;
  } catch {
    return undefined;
  }
}
