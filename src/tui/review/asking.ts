// git's hooks and a signing key may read and write the terminal, behind the dashboard's back.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { tryGit } from "../../system/git.js";
import type { Dashboard } from "../dashboard.js";

const HOOKS = ["pre-merge-commit", "pre-commit", "prepare-commit-msg", "commit-msg", "post-commit", "post-merge"];

/** Runs git's part of a merge with the terminal lent to it, if git may ask something. Ctrl-C then reaches git. */
export async function withTerminalIfAsked<T>(dashboard: Dashboard, merge: () => Promise<T>): Promise<T> {
  const { session, state, terminal } = dashboard;
  const { job } = state;
  if (!job || !(await mayAsk(session.project.checkout))) return merge();
  return terminal.lend(() => {
    process.stdout.write(`${job.text}… git has the terminal, for its hooks or your signing key.\n`);
    return merge();
  });
}

async function mayAsk(cwd: string): Promise<boolean> {
  const [signs, folder] = await Promise.all([
    tryGit(cwd, ["config", "--type=bool", "commit.gpgSign"]),
    tryGit(cwd, ["rev-parse", "--path-format=absolute", "--git-path", "hooks"]),
  ]);
  return signs.stdout === "true" || HOOKS.some((name) => existsSync(join(folder.stdout, name)));
}
