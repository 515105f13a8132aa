import { randomBytes } from "node:crypto";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import { refusal } from "../../kernel/errors.js";
import { type Env, readIfPresent, userStateFolder, writePrivateFile } from "../../system/files.js";
import { shortHash } from "../../system/ids.js";
import { parseJson } from "../../system/json.js";

export const REGISTRY_SCHEMA = "loopx_tui_registry_v1";

const registrySchema = z.object({
  schema_version: z.literal(REGISTRY_SCHEMA),
  /** Identifies this board in commit trailers, tmux sessions and backups. */
  kernel_id: z.string(),
  /** Set when the runtime folder is not `.loopx/runtime`. */
  runtime_root: z.optional(z.string()),
  /** A PostgreSQL URL with no password. Absent for SQLite. */
  store: z.optional(z.string()),
  /** This clone's name on a shared board. */
  host: z.optional(z.string()),
  /** The goal that `goal use` chose, in this clone. */
  goal: z.optional(z.string()),
});
export type Registry = z.infer<typeof registrySchema>;

/** `python` is a registry that Python LoopX wrote: it has the same file name, and we never change it. */
export function readRegistry(path: string): Registry | "python" | undefined {
  const text = readIfPresent(path);
  if (text === undefined) return undefined;
  const value = parseJson(text);
  const ours = registrySchema.safeParse(value);
  if (ours.success) return ours.data;
  if (z.object({ goals: z.array(z.unknown()) }).safeParse(value).success) return "python";
  if (/"loopx_tui_registry_v([2-9]|\d\d)/.test(text))
    throw refusal("newer_format", `${path} is from a newer loopx.`, "Upgrade loopx.");
  const hint = "Delete that file and run loopx connect, with --store if it had one; the board is kept.";
  throw refusal("registry_damaged", `${path} is damaged.`, hint);
}

export function pythonGoalIds(path: string): string[] {
  const schema = z.object({ goals: z.array(z.object({ id: z.string() })) });
  return schema.safeParse(parseJson(readIfPresent(path))).data?.goals.map(({ id }) => id) ?? [];
}

export function newKernelId(): string {
  return randomBytes(6).toString("hex");
}

export function writeRegistry(path: string, registry: Registry): void {
  writePrivateFile(path, `${JSON.stringify(registry, null, 2)}\n`, { durable: true });
}

// The user's index of projects has one file for each, so that two `connect`s never write the same file.

const entrySchema = z.object({ root: z.string(), goals: z.array(z.string()) });

const entryFile = (root: string, env: Env): string => join(userStateFolder(env), "projects", `${shortHash(root)}.json`);

function readEntry(path: string): z.infer<typeof entrySchema> | undefined {
  return entrySchema.safeParse(parseJson(readIfPresent(path))).data;
}

export function indexProject(root: string, goals: string[], env: Env): void {
  try {
    writePrivateFile(entryFile(root, env), JSON.stringify({ root, goals }));
  } catch {
    // Without a writable home the project still works; it is only not found from elsewhere.
  }
}

export function indexedGoals(root: string, env: Env): string[] {
  return readEntry(entryFile(root, env))?.goals ?? [];
}

export function backupsFolder(root: string, env: Env): string {
  return join(userStateFolder(env), "backups", shortHash(root));
}

export function projectsWithGoal(goalId: string, env: Env): string[] {
  const folder = join(userStateFolder(env), "projects");
  return (existsSync(folder) ? readdirSync(folder) : []).flatMap((name) => {
    const entry = readEntry(join(folder, name));
    return entry?.goals.includes(goalId) && existsSync(join(entry.root, ".loopx", "registry.json")) ? [entry.root] : [];
  });
}
