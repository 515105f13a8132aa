// A board and a repository with a night's work in them, made in this process and with no lanes.
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { takeClaim } from "../../src/control/claims/claims.js";
import { completeWork } from "../../src/control/completion/complete.js";
import { giveBack } from "../../src/control/completion/give-back.js";
import { trailerBlock } from "../../src/kernel/history/commit.js";
import type { Worker } from "../../src/kernel/routing.js";
import type { Inspection } from "../../src/kernel/state/inspection.js";
import type { Report, Usage } from "../../src/kernel/state/model.js";
import type { Delivery } from "../../src/kernel/turn/completion.js";
import { kernelName } from "../../src/workspace/history/log.js";
import { openKernel } from "../support/kernel.js";

const PASSED = { passed: true, exit_code: 0, output_tail: "", commands: ["make test"] };
const LANE: Worker = { id: "bot", role: "builder", capabilities: [], takes: "both", lands: true };
const IDENTITY = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"];

export interface Work {
  files?: Record<string, string>;
  report?: Partial<Report>;
  found?: Partial<Inspection>;
  usage?: Usage;
  unchecked?: boolean;
}

export async function night() {
  const kernel = await openKernel({ base: "main" });
  const { root, user, agent, pass } = kernel;
  const env = { PATH: process.env.PATH, HOME: root, GIT_CONFIG_NOSYSTEM: "1" };
  const git = (...args: string[]) =>
    execFileSync("git", [...IDENTITY, ...args], { cwd: root, env, encoding: "utf8", stdio: "pipe" }).trim();
  git("init", "-q", "-b", "main");
  git("commit", "-q", "--allow-empty", "-m", "First");

  /** Commits on a branch, which starts at main if it is new. */
  const commit = (branch: string, message: string, files: Record<string, string>) => {
    git("switch", "-q", ...(git("branch", "--list", branch) ? [branch] : ["-c", branch]));
    for (const [path, content] of Object.entries(files)) {
      mkdirSync(dirname(join(root, path)), { recursive: true });
      writeFileSync(join(root, path), content);
    }
    git("add", "--", ...Object.keys(files));
    git("commit", "-q", "-m", message);
    const id = git("rev-parse", "HEAD");
    git("switch", "-q", "main");
    return id;
  };

  let changes = 0;
  const commitOf = (todo_id: string, branch: string, files?: Record<string, string>) => {
    const change = `change-${++changes}`;
    const trailers = trailerBlock(kernelName(user), { todo_id, change });
    return commit(branch, `Work on ${todo_id}\n\n${trailers}`, files ?? { [change]: `${change}\n` });
  };

  const claim = (id: string) => agent("bot").write(async (board) => takeClaim(board, await board.todo(id), LANE, {}));

  /** One turn whose work is accepted. */
  const deliver = async (id: string, delivery: Delivery, { report, found, usage, unchecked }: Work = {}) => {
    pass(60);
    await claim(id);
    await agent("bot").write(async (board) =>
      completeWork(board, await board.todo(id), {
        report: { kind: "done", evidence: "Did it.", ...report },
        validation: unchecked ? undefined : PASSED,
        inspection: { checked_in: "check_tree", proof: "passed", flags: [], ...found },
        checkedUnder: { checks: [], policy: board.goal.policy },
        delivery,
        usage,
      }),
    );
    return id;
  };

  const land = (id: string, work: Work = {}) =>
    deliver(id, { to: "landed", commit: commitOf(id, "loopx/g", work.files) }, work);

  const leaveOnBranch = (id: string, pull_request?: string, work: Work = {}) => {
    const branch = `loopx-pr/g/${id}`;
    return deliver(id, { to: "own_branch", branch, commit: commitOf(id, branch, work.files), pull_request }, work);
  };

  const fail = async (id: string, usage?: Usage) => {
    pass(60);
    await claim(id);
    await agent("bot").write(async (board) => {
      const [turn] = (await board.claimed()).filter((todo) => todo.id === id);
      await giveBack(board, turn, { ending: "failed", reason: "Validation failed.", output: "1 failing", usage });
    });
  };

  return { ...kernel, git, commit, deliver, land, leaveOnBranch, fail };
}

export function usd(cost_usd: number): Usage {
  return { tokens: 1000, cost_usd };
}
