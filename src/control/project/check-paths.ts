import { isAbsolute, join, relative } from "node:path";
import { badInput } from "../../kernel/errors.js";
import { inScope } from "../../kernel/turn/scopes.js";
import { checkoutRoot, hasOwnRepository } from "../../system/checkout.js";
import { isWithin } from "../../system/files.js";
import { integrationBranch, splitPaths, tryGit } from "../../system/git.js";
import type { Session } from "../session.js";
import { checkedGlob } from "../todos/input.js";

/** The globs as they are stored, from the project's folder. One that matches nothing would guard nothing, so it is refused. */
export async function resolveCheckPaths({ project, goalId }: Session, given: string[]): Promise<string[]> {
  const globs = given.filter(Boolean).map((glob) => fromProject(glob, [project.checkout, project.root]));
  if (globs.length === 0) return [];
  // Of a lane's repository, only the index is read.
  const top = checkoutRoot(project.checkout);
  const env = top && hasOwnRepository(top) ? { GIT_INDEX_FILE: join(top, ".git", "index") } : undefined;
  const list = async (...args: string[]): Promise<string[]> =>
    splitPaths((await tryGit(env ? project.root : project.checkout, args, { env })).stdout);
  const tracked = [
    ...(await list("ls-files", "-z")),
    ...(await list("ls-tree", "-rz", "--name-only", `refs/heads/${integrationBranch(goalId)}`)),
  ];
  const unmatched = globs.find((glob) => !tracked.some((path) => inScope(path, [glob])));
  if (unmatched === undefined) return [...new Set(globs)];
  const hint = unmatched.includes("\\")
    ? "Put / between folders, not a backslash."
    : `Write it from ${project.checkout}, like 'checks/**' or '**/*.golden'. If the files are new, git add them first.`;
  throw badInput("bad_glob", `The check path "${unmatched}" matches no file that git tracks.`, hint);
}

function fromProject(given: string, folders: string[]): string {
  const folder = isAbsolute(given) ? folders.find((each) => isWithin(given, each)) : undefined;
  const glob = checkedGlob(folder ? `./${relative(folder, given)}` : given).replace(/^(\.(\/+|$))+|\/+$/g, "");
  if (glob) return glob;
  throw badInput("bad_glob", "The whole project cannot be a check path.", "Name the tests and what they need.");
}
