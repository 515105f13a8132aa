import { type Commit, todosOf } from "./commit.js";

/** What some commits change, taken together. */
export interface Change {
  /** Oldest first. */
  commits: string[];
  /** From the repository's root. */
  files: string[];
  lines_added: number;
  lines_removed: number;
}

export function changeOf(commits: Commit[]): Change {
  const files = commits.flatMap((commit) => commit.files);
  return {
    commits: commits.map(({ id }) => id),
    files: [...new Set(files.map(({ path }) => path))].sort(),
    lines_added: files.reduce((sum, { added }) => sum + added, 0),
    lines_removed: files.reduce((sum, { removed }) => sum + removed, 0),
  };
}

interface Delivered {
  todo_id: string;
  branch: string | null;
  pull_request: string | null;
  accounts: { commit: string | null }[];
}

/** The commits that a todo's reports name, of those in `known`. */
export function commitsOfWork(
  { todo_id, branch, pull_request, accounts }: Delivered,
  known: Map<string, Commit>,
): Commit[] {
  const commits = [...new Set(accounts.flatMap(({ commit }) => known.get(commit ?? "") ?? []))];
  // A todo that changed nothing has its own branch at someone else's commit.
  return branch && !pull_request ? commits.filter((commit) => todosOf(commit).includes(todo_id)) : commits;
}
