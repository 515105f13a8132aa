import { unquoted } from "../kernel/history/patch.js";
import { withoutTokens } from "../kernel/privacy.js";
import { headline } from "../kernel/text.js";

/** A patch that is safe to show. Tokens are masked in every file, since work that failed or still runs is not scanned. */
export function shownPatch(patch: string, hidden: string[]): string {
  return withoutTokens(withoutFiles(patch, hidden));
}

/** A patch without these files, whose paths are from the repository's root. Its first line then names those left out. */
function withoutFiles(patch: string, hidden: string[]): string {
  if (hidden.length === 0) return patch;
  const leftOut = new Set<string>();
  // A line of content starts with a sign or a space, so only a file's header can match.
  const kept = patch.split(/(?<=\n)(?=diff --git )/).filter((part) => {
    const header = unquoted(/^diff --git( [^\n]*)/.exec(part)?.[1] ?? "");
    const path = hidden.find((each) => names(header, each));
    if (path !== undefined) leftOut.add(path);
    return path === undefined;
  });
  if (leftOut.size === 0) return patch;
  const note = `Not shown, because of a secret: ${headline([...leftOut].join(", "), 1000)}`;
  return [note, kept.join("").replace(/\n$/, "")].filter(Boolean).join("\n");
}

/** On either side of a rename. The user's git settings can change or drop the `a/` and `b/`. */
function names(header: string, path: string): boolean {
  return new RegExp(` ([^/ ]+/)?${path.replace(/[.*+?^${}()|[\]\\]/g, "\\$&")}( |$)`).test(header);
}
