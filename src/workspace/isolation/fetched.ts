// What `setup` has fetched into a tree's own repository: objects, refs, and a new boundary for a shallow history.

import { join } from "node:path";
import { copyInto, isFile, isFolderIn, namesIn } from "./tree-files.js";

/** Copies the loose objects and packs of a repository that is not trusted. */
export function copyObjects(folder: string, to: string): void {
  for (const name of namesIn(join(folder, "objects"))) {
    const path = join("objects", name);
    if (!/^(pack|[\da-f]{2})$/.test(name) || !isFolderIn(folder, path)) continue;
    for (const file of namesIn(join(folder, path)))
      if (isFile(join(folder, path, file))) copyInto(join(folder, path, file), join(to, name, file));
  }
}

/** The lines that one text lacks (`-`) and adds (`+`) against another. */
export function changesOf(before: string, after: string): string {
  const only = (sign: string, text: string, other: string): string[] => {
    const shared = new Set(other.split("\n"));
    return text.split("\n").flatMap((line) => (line && !shared.has(line) ? `${sign}${line}\n` : []));
  };
  return [...only("-", before, after), ...only("+", after, before)].join("");
}

/** Repeats such changes on `packed-refs` or `shallow`. A ref that the user has made or moved since stays theirs. */
export function withChanges(text: string, changes: string): string {
  if (!changes) return text;
  const nameIn = (line: string): string => line.slice(line.indexOf(" ") + 1);
  const lines = new Map(text.split("\n").flatMap((line) => (line ? [[nameIn(line), line] as const] : [])));
  for (const [, sign, line = ""] of changes.matchAll(/^(.)(.+)$/gm)) {
    const name = nameIn(line);
    if (sign === "+" && !lines.has(name)) lines.set(name, line);
    if (sign === "-" && lines.get(name) === line) lines.delete(name);
  }
  return [...lines.values()].map((line) => `${line}\n`).join("");
}
