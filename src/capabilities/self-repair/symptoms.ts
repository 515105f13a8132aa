// Tells one failure from another by the lines of output that report it.

import { isPassingLine } from "../../kernel/check-output.js";

const TROUBLE = /fail|error|not ok|panic|exception|assert|warning|[✗✘✖×]/i;
const MOST = 60;

/** Lines without what differs between two runs: counts, times, line numbers, hashes, the lane and temporary folders. */
export function symptomsIn(output: string, worktree: string): string[] {
  const lines = output
    .replaceAll(worktree, ".")
    .split("\n")
    // A tail of output starts in the middle of a line.
    .slice(output.startsWith("…") ? 1 : 0)
    .map((line) =>
      line
        .replace(/\S*(?:\/tmp|\/var\/folders)\/\S*/g, "TMP")
        .replace(/\b(?:0x)?(?=[a-f]*\d)[\da-f]{7,}\b|(?<![\w.-])\d+(?:\.\d+)?(?:m?s)?\b/gi, "N")
        .replace(/\s+/g, " ")
        .trim()
        .slice(0, 200),
    )
    .filter(Boolean);
  const troubles = lines.filter((line) => TROUBLE.test(line) && !isPassingLine(line));
  return [...new Set(troubles.length > 0 ? troubles : lines)].slice(-MOST);
}
