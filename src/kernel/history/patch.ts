// Reads the patch that git prints.

export interface DiffLine {
  sign: " " | "+" | "-";
  /** As it is in the file, without its line feed. */
  raw: string;
  /** Its number before and after the change. A line that one side lacks has the number of the next line there. */
  old: number;
  new: number;
  /** The file ends here with no line feed. */
  unended?: boolean;
}

export interface Hunk {
  /** The function that git found it in. */
  heading: string;
  lines: DiffLine[];
}

export interface FileDiff {
  path: string;
  status: "added" | "deleted" | "renamed" | "copied" | "changed";
  /** The path that it was renamed or copied from. */
  from?: string;
  /** What its lines do not show, such as a change of mode. */
  notes: string[];
  /** The abbreviated ids of its content. That of a lane's uncommitted edit is not in the repository. */
  blobs: { old?: string; new?: string };
  hunks: Hunk[];
  added: number;
  removed: number;
  /** Every line ends in CRLF, so the CR is not worth showing. */
  crlf: boolean;
  /** It is a test, or it decides what the validator accepts. */
  isCheck?: boolean;
  /** Its part of the patch. */
  patch: string;
}

export interface Patch {
  /** What comes before the first file, which says what was left out. */
  note?: string;
  files: FileDiff[];
}

const ESCAPES: Record<string, string> = { a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };
const MODES: Record<string, string> = { "100755": "executable", "120000": "symbolic link", "160000": "submodule" };

export function parsePatch(text: string): Patch {
  // A line of content starts with a sign or a space, so only a file's header can match.
  const parts = text.split(/(?<=\n)(?=diff --git )/);
  const note = parts[0]?.startsWith("diff --git ") ? undefined : parts.shift()?.trim();
  return { note: note || undefined, files: parts.map(parseFile) };
}

/** A line's number on one side. Undefined if that side lacks it. */
export function numberOn(line: DiffLine, side: "old" | "new"): number | undefined {
  return line.sign === (side === "old" ? "+" : "-") ? undefined : line[side];
}

function parseFile(patch: string): FileDiff {
  const [header = "", ...rows] = patch.split("\n");
  const file: FileDiff = {
    path: pathIn(header.slice("diff --git ".length)),
    status: "changed",
    notes: [],
    blobs: {},
    hunks: [],
    added: 0,
    removed: 0,
    crlf: true,
    patch,
  };
  let lines: DiffLine[] | undefined;
  let [before, after] = [0, 0];
  for (const [index, row] of rows.entries()) {
    // With diff.suppressBlankEmpty, git writes no space before an empty line.
    const sign = row === "" && index < rows.length - 1 ? " " : row.charAt(0);
    const hunk = sign === "@" && /^@@ -(\d+)(,\d+)? \+(\d+)(,\d+)? @@ ?(.*)/s.exec(row);
    if (hunk) {
      // An empty range is named by the line before it.
      before = Number(hunk[1]) + (hunk[2] === ",0" ? 1 : 0);
      after = Number(hunk[3]) + (hunk[4] === ",0" ? 1 : 0);
      lines = [];
      file.hunks.push({ heading: hunk[5]?.trimEnd() ?? "", lines });
    } else if (!lines) readHeader(file, row);
    else if (sign === "\\") Object.assign(lines.at(-1) ?? {}, { unended: true });
    else if (sign === " " || sign === "+" || sign === "-") {
      lines.push({ sign, raw: row.slice(1), old: before, new: after });
      if (sign !== "+") before++;
      if (sign !== "-") after++;
      if (sign !== " ") file[sign === "+" ? "added" : "removed"]++;
    }
  }
  file.crlf = file.hunks.every((hunk) => hunk.lines.every(({ raw, unended }) => unended || raw.endsWith("\r")));
  return file;
}

function readHeader(file: FileDiff, row: string): void {
  const [, key, value = ""] =
    /^((?:rename|copy) (?:from|to)|(?:\w+ file|new|old) mode|index|Binary) (.*)/s.exec(row) ?? [];
  if (key === "rename from" || key === "copy from") {
    file.from = unquoted(value);
    file.status = key === "copy from" ? "copied" : "renamed";
  } else if (key === "rename to" || key === "copy to") file.path = unquoted(value);
  else if (key === "new file mode" || key === "deleted file mode") {
    file.status = key === "new file mode" ? "added" : "deleted";
    if (MODES[value]) file.notes.push(MODES[value]);
  } else if (key === "new mode") file.notes.push(value === "100755" ? "made executable" : "no longer executable");
  else if (key === "Binary") file.notes.push("binary");
  else if (key === "index") {
    const [before, after, mode = ""] = value.split(/\.\.| /).map((word) => (/^0+$/.test(word) ? undefined : word));
    file.blobs = { old: before, new: after };
    if (mode !== "100755" && MODES[mode]) file.notes.push(MODES[mode]);
  }
}

/** A name may hold spaces, and even ` b/`. Unless the file was renamed, the header's two halves are the same. */
function pathIn(names: string): string {
  return unquoted(names.slice((names.length + 1) / 2)).slice("b/".length);
}

/** git writes an unusual path in quotes, with C's escapes for its bytes. */
export function unquoted(names: string): string {
  const bytes = Buffer.from(names)
    .toString("latin1")
    .replace(/"|\\([0-7]{3}|.)/g, (_, code = "") =>
      code.length === 3 ? String.fromCharCode(Number.parseInt(code, 8)) : (ESCAPES[code] ?? code),
    );
  return Buffer.from(bytes, "latin1").toString();
}
