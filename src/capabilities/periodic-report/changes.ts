// What git adds to a report's page: each todo's files, diff and links. None of it is in a message to a provider.

import type { Session } from "../../control/session.js";
import { type Change, changeOf, commitsOfWork } from "../../kernel/history/change.js";
import type { Commit } from "../../kernel/history/commit.js";
import { byRisk } from "../../kernel/state/risk.js";
import { tryGit } from "../../system/git.js";
import { History } from "../../workspace/history/log.js";
import { unmergedWork } from "../../workspace/history/unmerged.js";
import { Repository } from "../../workspace/repository.js";
import type { Report } from "./gather.js";
import { commitPages } from "./links.js";
import type { Work } from "./work-lists.js";

/** In characters. The riskiest todos get their diffs first. */
const DIFF_SIZE = { todo: 40_000, page: 1_000_000 };
/** git is not asked for a diff of more lines, of which next to nothing would be shown. */
const MOST_LINES = 20_000;

export interface ShownChange extends Change {
  /** It has landed, and the user's branch lacks it. */
  unmerged: boolean;
  /** The user has taken it off this branch. */
  removed_from?: string;
  /** By commit, where a forge has it. */
  links: Map<string, string>;
  diff?: { patch: string; cut: boolean };
}

/** By todo. Empty outside a repository. */
export type Changes = Map<string, ShownChange>;

export async function changesIn(session: Session, report: Report, { diffs = true } = {}): Promise<Changes> {
  const works = [...report.work.landed, ...report.work.unlanded];
  const [repository, unmerged] = [Repository.around(session.project.root), await unmergedWork(session)];
  const ids = works.flatMap(({ accounts }) => accounts.flatMap(({ commit }) => commit ?? []));
  if (!repository || !unmerged || ids.length === 0) return new Map();
  const named = await new History(session, repository).commits(ids, { flags: ["--no-walk"], lines: true });
  const known = new Map(named.map((commit) => [commit.id, commit]));
  const pending = new Map(unmerged.todos.flatMap((each) => (each.isRevert ? [] : [[each.todo_id, each.commits]])));
  const removed = new Map(unmerged.removed.map(({ todo_id, from }) => [todo_id, from]));
  const commitsOf = (work: Work): Commit[] => pending.get(work.todo_id) ?? commitsOfWork(work, known);
  const all = works.flatMap(commitsOf).map(({ id }) => id);
  const offBase = await lacking(repository, all, unmerged.into);
  const linkTo = await forgeLinks(repository, all, unmerged.into);

  const changes: Changes = new Map();
  let room = diffs ? DIFF_SIZE.page : 0;
  for (const work of works.map((each) => ({ ...each, ...changeOf(commitsOf(each)) })).sort(byRisk)) {
    const { todo_id, commits, files, lines_added, lines_removed, outcome } = work;
    // What the user has rewritten or taken back may hold the very thing that they wanted gone.
    const stands = pending.has(todo_id) || work.branch !== null || commits.every((id) => !offBase.has(id));
    const isShown = stands && outcome !== "reverted" && room > 0 && lines_added + lines_removed <= MOST_LINES;
    const diff = isShown && files.length > 0 ? await diffOf(repository, commits, work.secret_files) : undefined;
    room -= diff?.patch.length ?? 0;
    const links = new Map(commits.flatMap((id) => linkTo(id).map((url) => [id, url] as const)));
    const state = { unmerged: pending.has(todo_id), removed_from: removed.get(todo_id) };
    changes.set(todo_id, { commits, files, lines_added, lines_removed, ...state, links, diff });
  }
  return changes;
}

async function diffOf(repository: Repository, commits: string[], hidden: string[]): Promise<ShownChange["diff"]> {
  let patch = "";
  for (const id of commits) {
    patch += `${await repository.patch(["--find-renames", `${id}^!`], hidden)}\n`;
    if (patch.length > DIFF_SIZE.todo)
      return { patch: patch.slice(0, patch.lastIndexOf("\n", DIFF_SIZE.todo)), cut: true };
  }
  return { patch: patch.trimEnd(), cut: false };
}

/** A set with those of `ids` that `revision` does not reach. If git cannot tell, it has them all. */
async function lacking(repository: Repository, ids: string[], revision: string): Promise<Set<string>> {
  const args = ["rev-list", "--stdin", "--not", revision, "--"];
  const { ok, stdout } = await tryGit(repository.top, args, { input: ids.map((id) => `${id}\n`).join("") });
  return new Set(ok ? stdout.split("\n") : ids);
}

/** Returns the link to a commit, or none. The remote has what this clone last saw there. */
async function forgeLinks(repository: Repository, ids: string[], base: string): Promise<(id: string) => string[]> {
  const remote = await repository.remoteOf(base);
  const pages = commitPages((await tryGit(repository.top, ["config", `remote.${remote}.url`])).stdout);
  const unpushed = pages && (await lacking(repository, ids, `--remotes=${remote}`));
  return (id) => (unpushed && !unpushed.has(id) ? [`${pages}${id}`] : []);
}
