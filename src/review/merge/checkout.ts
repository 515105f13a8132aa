// Changes the user's checkout, wholly or not at all. git alone stops half-way when a filter or a hook fails.

import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import { refusal } from "../../kernel/errors.js";
import { listOf, tail } from "../../kernel/text.js";
import { gitFolders } from "../../system/checkout.js";
import { type Env, isWithin, readIfPresent, removeFolder } from "../../system/files.js";
import { editedPathsIn, git, resolveCommit, splitPaths, tryGit } from "../../system/git.js";
import { parseJson } from "../../system/json.js";
import { backUp, kindOf } from "./backup.js";

const MERGE_FILES = ["MERGE_HEAD", "MERGE_MSG", "MERGE_MODE", "MERGE_RR", "SQUASH_MSG", "AUTO_MERGE"];
const UNDER_WAY = { MERGE_HEAD: "merge", CHERRY_PICK_HEAD: "cherry-pick", REVERT_HEAD: "revert" };
const traceSchema = z.object({
  sid: z.string(),
  child_id: z.number(),
  hook_name: z.optional(z.string()),
  code: z.optional(z.number()),
});

/** `paths` are those that the merge changes, and `added` the new ones. With `strict`, no tracked file may have edits, even elsewhere. */
export async function requireClean(cwd: string, paths: string[], added: string[], strict: boolean): Promise<void> {
  const dirty = (message: string, fix: string): Error =>
    refusal("dirty_checkout", message, `Nothing was changed. ${fix}`);
  const { own } = gitFolders(cwd);
  for (const [file, name] of Object.entries(UNDER_WAY))
    if (existsSync(join(own, file)))
      throw dirty(`This checkout is in the middle of a ${name}.`, `Finish it, or run git ${name} --abort`);
  if (existsSync(join(own, "index.lock")))
    throw dirty(
      "Another git is at work in this checkout.",
      `Wait for it. If there is none, delete ${join(own, "index.lock")}`,
    );
  if (strict && (await git(cwd, ["status", "--porcelain", "--untracked-files=no"])))
    throw dirty("This checkout has uncommitted changes.", "Commit or stash them first.");

  const changed = new Set(paths);
  const edited = (await editedPathsIn((args) => git(cwd, args))).filter(
    (path) => changed.has(path) && kindOf(cwd, path) !== "folder",
  );
  if (edited.length > 0)
    throw dirty(`The merge would overwrite uncommitted changes in ${listOf(edited)}.`, "Commit or stash them first.");
  // git overwrites an ignored file silently, and that may be the only copy of it.
  const ignored = splitPaths(await git(cwd, ["ls-files", "-zoi", "--exclude-standard", "--directory"]));
  const lost = ignored.flatMap((entry) => {
    const isReplaced = (path: string): boolean =>
      isWithin(entry, path) || (!entry.endsWith("/") && isWithin(path, entry));
    if (added.some(isReplaced)) return entry;
    return added.filter((path) => path.startsWith(entry) && entry.endsWith("/") && existsSync(join(cwd, path)));
  });
  if (lost.length > 0)
    throw dirty(`The merge would overwrite ignored files of yours: ${listOf(lost, 20)}.`, "Move them away first.");
}

export interface GitStep {
  args: string[];
  input?: string;
}

/** Runs git commands that end in a new HEAD. If one fails, `paths` and the index get their old bytes back. */
export async function changeCheckout(cwd: string, paths: string[], steps: GitStep[], env: Env): Promise<void> {
  const { own } = gitFolders(cwd);
  const status = (): Promise<string[]> => editedPathsIn((args) => git(cwd, args));
  const [head, before] = [await resolveCommit(cwd, "HEAD"), await status()];
  const folder = mkdtempSync(join(own, "loopx-merge-"));
  try {
    const restorers = [backUp(cwd, paths, join(folder, "files")), backUp(own, ["index"], folder)];
    const trace = join(folder, "trace");
    for (const { args, input } of steps) {
      const { ok, stdout, stderr } = await tryGit(cwd, args, { input, env: { ...env, GIT_TRACE2_EVENT: trace } });
      if (ok || (await resolveCommit(cwd, "HEAD")) !== head) continue;
      for (const restore of restorers) restore();
      for (const name of MERGE_FILES) rmSync(join(own, name), { force: true });
      const left = (await status()).filter((path) => !before.includes(path));
      const state =
        left.length > 0 ? `The merge is undone, but ${listOf(left)} is left changed.` : "Nothing was changed.";
      throw failure(refusingHook(readIfPresent(trace) ?? ""), `${stderr || stdout}`, state);
    }
  } finally {
    removeFolder(folder);
  }
}

function failure(hook: string | undefined, output: string, state: string): Error {
  const said = tail(output.replace(/^Not committing merge.*\n?/m, "").trim(), 1500);
  if (!hook)
    return refusal(
      "git_failed",
      `git could not make the merge: ${said}`,
      `${state} Fix what git reports, and try again.`,
    );
  const fix = hook.includes("msg")
    ? "Run the same merge with a --message that it accepts."
    : "Fix what it reports, and try again.";
  return refusal(
    "hook_refused",
    `Your ${hook} hook refused the commit${said ? `:\n${said}` : "."}`,
    `${state} ${fix}`,
    { hook },
  );
}

/** The hook that failed, by git's trace of its children. git itself does not say. */
function refusingHook(trace: string): string | undefined {
  const hooks = new Map<string, string>();
  let failed: string | undefined;
  for (const line of trace.split("\n")) {
    const { sid, child_id, hook_name, code } = traceSchema.safeParse(parseJson(line)).data ?? {};
    if (hook_name) hooks.set(`${sid} ${child_id}`, hook_name);
    if (code) failed = hooks.get(`${sid} ${child_id}`) ?? failed;
  }
  return failed;
}
