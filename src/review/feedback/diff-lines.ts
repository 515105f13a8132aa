// A patch as numbered lines, so that a comment can name some and quote them.

import { unquoted } from "../../workspace/secret-files.js";

export interface DiffLine {
  sign: "+" | "-" | " ";
  text: string;
  /** Its number before and after the change. An added line has no `old`, and a removed one no `new`. */
  old?: number;
  new?: number;
}

export interface DiffFile {
  /** From the repository's root. */
  path: string;
  /** Differs from `path` if it was moved. */
  from: string;
  hunks: DiffLine[][];
}

export function filesOf(patch: string): DiffFile[] {
  const files: DiffFile[] = [];
  const next = { old: 0, new: 0 };
  for (const row of patch.split("\n")) {
    const file = files.at(-1);
    const hunk = file?.hunks.at(-1);
    const starts = /^@@ -(\d+)\S* \+(\d+)/.exec(row);
    // With diff.suppressBlankEmpty, an empty line of context has no sign.
    const sign = row.charAt(0) || " ";
    if (row.startsWith("diff --git ")) {
      // Unless it was moved, which later rows tell, both names are the same.
      const names = row.slice("diff --git ".length);
      const path = unquoted(names.slice((names.length + 1) / 2)).slice("b/".length);
      files.push({ path, from: path, hunks: [] });
    } else if (starts) {
      file?.hunks.push([]);
      [next.old, next.new] = [Number(starts[1]), Number(starts[2])];
    } else if (hunk && (sign === "+" || sign === "-" || sign === " ")) {
      const numbers = { old: sign === "+" ? undefined : next.old++, new: sign === "-" ? undefined : next.new++ };
      hunk.push({ sign, text: row.slice(1), ...numbers });
    } else if (file && !hunk) {
      const [, end, name] = /^(?:rename|copy) (from|to) (.*)/s.exec(row) ?? [];
      if (name) file[end === "to" ? "path" : "from"] = unquoted(name);
    }
  }
  return files;
}
