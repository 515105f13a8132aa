import { spawnSync } from "node:child_process";
import { existsSync, lstatSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { gitFolders } from "../../system/checkout.js";
import { readIfPresent } from "../../system/files.js";

export function declaredSubmodules(top: string): string[] {
  const modules = readIfPresent(join(top, ".gitmodules")) ?? "";
  return [...modules.matchAll(/^\s*path\s*=\s*"?(.*?)"?\s*$/gm)].map(([, path = ""]) => path);
}

/** A submodule's git folder is in its tree's registration, so their paths to each other break when the project moves. */
export function relinkSubmodules(top: string, registration: string): void {
  for (const folder of declaredSubmodules(top).map((path) => join(top, path))) {
    if (!lstatSync(join(folder, ".git"), { throwIfNoEntry: false })?.isFile() || !folder.startsWith(`${top}/`))
      continue;
    const { own } = gitFolders(folder);
    const [, name] = own.split(`/worktrees/${basename(registration)}/modules/`);
    const moved = name && join(registration, "modules", name);
    if (moved && !existsSync(own) && existsSync(moved)) {
      writeFileSync(join(folder, ".git"), `gitdir: ${moved}\n`);
      spawnSync("git", ["config", "--file", join(moved, "config"), "core.worktree", folder], { cwd: "/" });
    }
    relinkSubmodules(folder, registration);
  }
}
