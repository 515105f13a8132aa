import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import { parseJson } from "../system/json.js";

/** A project's files, by their paths within it. What is missing or unreadable counts as empty. */
export interface ProjectFiles {
  root: string;
  has(name: string): boolean;
  read(name: string): string;
  list(folder: string): string[];
  size(name: string): number;
}

export function projectFiles(root: string): ProjectFiles {
  const attempt =
    <T>(look: (path: string) => T, otherwise: T) =>
    (name: string): T => {
      try {
        return look(join(root, name));
      } catch {
        return otherwise;
      }
    };
  return {
    root,
    has: attempt(existsSync, false),
    read: attempt((path) => readFileSync(path, "utf8").replace(/^\ufeff/, ""), ""),
    list: attempt((path) => readdirSync(path).sort(), []),
    size: attempt((path) => statSync(path).size, 0),
  };
}

const packageSchema = z.object({
  scripts: z.optional(z.record(z.string(), z.string())),
  dependencies: z.optional(z.record(z.string(), z.unknown())),
  devDependencies: z.optional(z.record(z.string(), z.unknown())),
  workspaces: z.optional(z.unknown()),
});

export interface NodeProject {
  tool: "npm" | "pnpm" | "yarn" | "bun";
  scripts: Record<string, string>;
  dependencies: string[];
  hasWorkspaces: boolean;
}

export function nodeProject({ has, read }: ProjectFiles): NodeProject | undefined {
  if (!has("package.json")) return undefined;
  // A broken package.json tells us nothing, and npm will explain it better.
  const manifest = packageSchema.safeParse(parseJson(read("package.json"))).data ?? {};
  const locks = { pnpm: ["pnpm-lock.yaml"], yarn: ["yarn.lock"], bun: ["bun.lock", "bun.lockb"] };
  return {
    tool: (["pnpm", "yarn", "bun"] as const).find((tool) => locks[tool].some(has)) ?? "npm",
    scripts: manifest.scripts ?? {},
    dependencies: Object.keys({ ...manifest.dependencies, ...manifest.devDependencies }),
    hasWorkspaces: manifest.workspaces !== undefined || /^packages:/m.test(read("pnpm-workspace.yaml")),
  };
}

export function isPythonProject({ has }: ProjectFiles): boolean {
  return ["pyproject.toml", "setup.py", "requirements.txt", "pytest.ini"].some(has);
}

/** Each target of the project's Makefile with its recipe, or undefined if it has none. */
export function makeTargets({ has, read }: ProjectFiles): Record<string, string> | undefined {
  const file = ["GNUmakefile", "makefile", "Makefile"].find(has);
  const rules = [...read(file ?? "").matchAll(/^(\w[\w .-]*?) *::?(?![:=])(.*(?:\r?\n\t.*)*)/gm)];
  const targets = rules.flatMap(([, names = "", recipe = ""]) => names.split(" ").map((name) => [name, recipe]));
  return file ? Object.fromEntries(targets) : undefined;
}
