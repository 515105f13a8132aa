import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Session } from "../../control/session.js";
import { deliveredFindings, type FindingsView } from "../../control/views/findings.js";
import { requirePerson } from "../../kernel/authority.js";
import { refusal } from "../../kernel/errors.js";
import { TRAILERS } from "../../kernel/history/commit.js";
import { FLAG_KINDS } from "../../kernel/state/inspection.js";
import { headline, tail } from "../../kernel/text.js";
import { checkoutRoot, gitFolders } from "../../system/checkout.js";
import { isWithin } from "../../system/files.js";
import { currentBranch, git, isAncestor, splitPaths, trialMerge, tryGit } from "../../system/git.js";
import { integrationOf } from "../../workspace/goal-branch.js";
import { kernelName } from "../../workspace/history/log.js";
import { Repository, todoBranch } from "../../workspace/repository.js";
import { Worktree } from "../../workspace/worktree.js";

const MOST_TODOS = 200;

export type MergedTodo = FindingsView & { todo_id: string; text: string };

export interface Merged {
  from: string;
  into: string;
  merged: boolean;
  fast_forward: boolean;
  commits: { commit: string; subject: string }[];
  stat: string;
  /** The todos that it brings, the riskiest first. The list is cut short; the counts are not. */
  todos: MergedTodo[];
  todo_count: number;
  flagged_count: number;
  /** The flagged todos that nobody has marked as reviewed. */
  unreviewed?: string[];
}

export interface MergeInput {
  squash?: boolean;
  /** These todos alone. */
  only?: string[];
  /** Also the work that the user has taken off a branch. */
  again?: boolean;
  /** For the merge or squash commit. */
  message?: string;
  signal?: AbortSignal;
}

/** Brings the integration branch into the caller's branch. It either succeeds, or leaves the checkout as it was. */
export async function mergeWork(session: Session, _input: MergeInput = {}): Promise<Merged> {
  requirePerson(session.actor, "merge into the user's branch");
  const repository = Repository.required(session.project.root);
  const branch = integrationOf(session, repository);
  const here = checkoutRoot(session.project.checkout);
  // A lane's branches are not the user's, and its config is not to be run.
  const cwd = here && !new Worktree(repository, here).exists ? here : repository.top;
  const [tip, into] = await Promise.all([branch.tip(), currentBranch(cwd)]);
  if (!tip) {
    const { land } = await session.team();
    const hint =
      land === "branch"
        ? "Lanes make it: run loopx up"
        : `Each todo has its own: git branch --list '${todoBranch(session.goalId, "*")}'`;
    throw refusal("nothing_to_merge", `There is no branch ${branch.name}.`, hint);
  }
  if (!into || into === branch.name)
    throw refusal("bad_branch", `This checkout is on ${into ?? "no branch"}.`, "Switch to the branch to merge into.");

  const trailer = (key: string): string => `%(trailers:key=${key},valueonly,unfold,separator=%x2C)`;
  const format = `--format=${["%H", "%s", trailer(TRAILERS.kernel), trailer(TRAILERS.todo)].join("%x00")}`;
  const log = await git(cwd, ["log", "--no-show-signature", "--reverse", format, `HEAD..${tip}`, "--"]);
  const rows = (log ? log.split("\n") : []).map((line) => line.split("\0"));
  const commits = rows.map(([commit = "", subject = ""]) => ({ commit, subject }));
  // Another goal's commits can come along with the base branch, and its todos have the same ids.
  const ids = rows.flatMap(([, , kernel, id]) => (kernel === kernelName(session) && id ? id : []));
  const fast_forward = await isAncestor(cwd, "HEAD", tip);
  const stat = await git(cwd, ["diff", "--no-color", "--stat=100,60,40", `HEAD...${tip}`, "--"]);
  const preview = {
    from: branch.name,
    into,
    merged: false,
    fast_forward,
    commits,
    stat,
    ...(await todosIn(session, ids)),
  };
  if (commits.length === 0) return preview;

  const isMerging = (): boolean => existsSync(join(gitFolders(cwd).own, "MERGE_HEAD"));
  const conflict = (words: string): Error => {
    const hint = `Nothing was changed. Run loopx up to have a lane resolve it, or git merge ${branch.name} yourself.`;
    return refusal("merge_conflict", `${branch.name} does not merge cleanly into ${into}:\n${tail(words, 1500)}`, hint);
  };
  if (!fast_forward) {
    // A merge that fails is undone, which is only safe where nothing else is in progress.
    if (isMerging() || (await git(cwd, ["status", "--porcelain", "--untracked-files=no"])))
      throw refusal("dirty_checkout", "This checkout has uncommitted changes.", "Commit or stash them first.");
    const trial = await trialMerge(cwd, "HEAD", tip);
    if (trial.conflicts.length > 0) throw conflict(trial.complaint);
  }
  await requireNoIgnoredLoss(cwd, tip);
  if (session.dryRun) return preview;

  const how = fast_forward ? ["--ff-only"] : ["--no-ff", "--no-edit", "-m", `Merge ${branch.name} into ${into}`];
  const result = await tryGit(cwd, ["merge", "--no-autostash", ...how, tip], { env: await repository.committer() });
  if (result.ok) return { ...preview, merged: true };
  if (fast_forward) throw refusal("dirty_checkout", tail(result.stderr, 1500), "Nothing was changed.");
  if (isMerging()) await git(cwd, ["merge", "--abort"]);
  throw conflict(result.stderr || result.stdout);
}

async function todosIn(
  session: Session,
  ids: string[],
): Promise<Pick<Merged, "todos" | "todo_count" | "flagged_count">> {
  const found = await session.read((board) => board.todos({ ids: [...new Set(ids)], order: "age" }));
  const rank = ({ flags: [worst] }: MergedTodo): number => (worst ? FLAG_KINDS.indexOf(worst.kind) : FLAG_KINDS.length);
  const todos = found
    .filter(({ kind }) => kind !== "sync")
    .map((todo) => ({ todo_id: todo.id, text: headline(todo.text), ...deliveredFindings(todo) }))
    .sort((a, b) => rank(a) - rank(b));
  const flagged_count = todos.filter(({ flags }) => flags.length > 0).length;
  return { todos: todos.slice(0, MOST_TODOS), todo_count: todos.length, flagged_count };
}

/** git overwrites an ignored file silently, and that may be the only copy of it. */
async function requireNoIgnoredLoss(cwd: string, tip: string): Promise<void> {
  const list = async (...args: string[]): Promise<string[]> => splitPaths(await git(cwd, args));
  const added = await list("diff", "-z", "--name-only", "--no-renames", "--diff-filter=A", `HEAD...${tip}`, "--");
  const ignored = await list("ls-files", "-zoi", "--exclude-standard", "--directory");
  const isThere = (path: string): boolean => existsSync(join(cwd, path));
  const lost = ignored.flatMap((entry) => {
    if (added.some((path) => isWithin(entry, path) || (!entry.endsWith("/") && isWithin(path, entry)))) return entry;
    return added.filter((path) => path.startsWith(entry) && entry.endsWith("/") && isThere(path));
  });
  if (lost.length === 0) return;
  const message = `The merge would overwrite ignored files of yours:\n${tail(lost.join("\n"), 1500)}`;
  throw refusal("dirty_checkout", message, "Nothing was changed. Move them away first.");
}
