import {
  accessSync,
  chmodSync,
  constants,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  unlinkSync,
  writeFileSync,
} from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { hasCode } from "../kernel/errors.js";

export type Env = Record<string, string | undefined>;

/** Writes a file that only its owner can read, and that a reader sees whole or not at all. */
export function writePrivateFile(
  path: string,
  content: string | Uint8Array,
  options: { mode?: number; durable?: boolean } = {},
): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const draft = `${path}.${process.pid}.new`;
  writeFileSync(draft, content, { mode: options.mode ?? 0o600, flush: options.durable });
  renameSync(draft, path);
}

export function readIfPresent(path: string): string | undefined {
  try {
    return readFileSync(path, "utf8");
  } catch (error) {
    if (hasCode(error, "ENOENT", "ENOTDIR", "EISDIR")) return undefined;
    throw error;
  }
}

/** For a path that an agent may have made unreadable, or a pipe that would block for ever. */
export function readIfPlain(path: string): string | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false })?.isFile() ? readFileSync(path, "utf8") : undefined;
  } catch {
    return undefined;
  }
}

/** Differs once a file has been changed or replaced. Undefined if it cannot be reached. */
export function fileStamp(path: string): string | undefined {
  try {
    const { ino, size, ctimeMs } = statSync(path);
    return `${ino} ${size} ${ctimeMs}`;
  } catch {
    return undefined;
  }
}

/** Also removes one that holds read-only folders, as Go's module cache does. A file or a link is removed itself. */
export function removeFolder(path: string): void {
  const open = (folder: string): void => {
    chmodSync(folder, 0o700);
    for (const entry of readdirSync(folder, { withFileTypes: true }))
      if (entry.isDirectory()) open(join(folder, entry.name));
  };
  if (lstatSync(path, { throwIfNoEntry: false })?.isDirectory() === false) {
    unlinkSync(path);
    return;
  }
  try {
    rmSync(path, { recursive: true, force: true, maxRetries: 2 });
  } catch (error) {
    if (!hasCode(error, "EACCES", "EPERM")) throw error;
    open(path);
    rmSync(path, { recursive: true, force: true });
  }
}

export function homeOf(env: Env): string {
  return env.HOME || homedir();
}

/** Where loopx keeps what belongs to the user and not to one project. */
export function userStateFolder(env: Env = process.env): string {
  return join(env.XDG_STATE_HOME || join(homedir(), ".local", "state"), "loopx");
}

/** The full path of a program, found as a shell would find it. */
export function findProgram(name: string, env: Env = process.env, cwd = process.cwd()): string | undefined {
  const folders = name.includes("/") ? [cwd] : (env.PATH ?? "").split(delimiter).filter(Boolean);
  return folders.map((folder) => resolve(cwd, folder, name)).find(isExecutable);
}

function isExecutable(path: string): boolean {
  try {
    if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return false;
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

export function isWithin(path: string, folder: string): boolean {
  return `${path}/`.startsWith(folder === "/" ? folder : `${folder}/`);
}
