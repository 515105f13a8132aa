import { cpSync, lstatSync, readdirSync, rmdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";

/** Copies files within `root`, and returns the function that puts them back. Unlike `git checkout`, that needs no filter. */
export function backUp(root: string, paths: string[], folder: string): () => void {
  const copy = (from: string, to: string): void =>
    cpSync(from, to, { preserveTimestamps: true, verbatimSymlinks: true });
  const isFile = (path: string): boolean => kindOf(root, path) === "file";
  const missingFolders = (path: string): string[] =>
    kindOf(root, path) === "folder" ? [] : [path, ...missingFolders(dirname(path))];
  const kept = paths.filter(isFile);
  for (const path of kept) copy(join(root, path), join(folder, path));
  const deepestFirst = [...new Set(paths.flatMap(missingFolders))].sort().reverse();
  return () => {
    for (const path of paths.filter(isFile)) rmSync(join(root, path));
    for (const path of deepestFirst)
      if (kindOf(root, path) === "folder" && readdirSync(join(root, path)).length === 0) rmdirSync(join(root, path));
    for (const path of kept) copy(join(folder, path), join(root, path));
  };
}

/** A link counts as a file, and is never followed, since it may lead out of `root`. */
export function kindOf(root: string, path: string): "file" | "folder" | undefined {
  if (path === ".") return "folder";
  const stats = kindOf(root, dirname(path)) === "folder" && lstatSync(join(root, path), { throwIfNoEntry: false });
  if (!stats) return undefined;
  return stats.isDirectory() ? "folder" : "file";
}
