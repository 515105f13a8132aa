import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

/** The folder that holds `dist/`, `lanes/` and `extensions/`, whether this runs bundled or from source. */
export function packageRoot(): string {
  let folder = dirname(fileURLToPath(import.meta.url));
  while (!existsSync(join(folder, "dist", "loopx.js")) && folder !== dirname(folder)) folder = dirname(folder);
  return folder;
}

/** The argv that starts this very loopx, on this very Node. */
export function loopxArgv(...args: string[]): string[] {
  return [process.execPath, join(packageRoot(), "dist", "loopx.js"), ...args];
}
