// A patch as numbered lines, so that a comment can name some and quote them.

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

const ESCAPES: Record<string, number> = { a: 7, b: 8, t: 9, n: 10, v: 11, f: 12, r: 13 };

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

/** git writes an unusual path in quotes, with C's escapes for its bytes. */
function unquoted(name: string): string {
  if (!name.startsWith('"')) return name;
  const bytes = Buffer.from(name.slice(1, -1))
    .toString("latin1")
    .replace(/\\([0-7]{3}|.)/g, (_, code: string) =>
      String.fromCharCode(code.length === 3 ? Number.parseInt(code, 8) : (ESCAPES[code] ?? code.charCodeAt(0))),
    );
  return Buffer.from(bytes, "latin1").toString();
}
