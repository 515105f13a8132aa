import type { FileDiff } from "../../kernel/history/patch.js";
import { withoutTokens } from "../../kernel/privacy.js";
import { tryGit } from "../../system/git.js";
import type { Repository } from "../../workspace/repository.js";

/**
 * A text file before and after its change, with tokens masked as in the diff. The second is made from the first and
 * the hunks, since a running lane's version is in no commit and may have changed again.
 */
export async function versionsOf({ top }: Repository, file: FileDiff): Promise<{ before?: string; after?: string }> {
  const blob = file.blobs.old && (await tryGit(top, ["cat-file", "blob", file.blobs.old]));
  if (file.hunks.length === 0 || (blob && !blob.ok)) return {};
  const old = blob ? blob.stdout.split("\n") : [];
  const parts: string[][] = [];
  let next = 0;
  for (const { lines } of file.hunks) {
    parts.push(old.slice(next, (lines[0]?.old ?? 1) - 1));
    parts.push(lines.flatMap(({ sign, raw }) => (sign === "-" ? [] : raw)));
    const last = lines.at(-1);
    next = last ? last.old - (last.sign === "+" ? 1 : 0) : next;
  }
  const text = (lines: string[]): string => withoutTokens(`${lines.join("\n")}\n`);
  return {
    before: blob ? text(old) : undefined,
    after: file.status === "deleted" ? undefined : text([...parts, old.slice(next)].flat()),
  };
}
