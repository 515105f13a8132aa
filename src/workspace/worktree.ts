import { cpSync, existsSync, lstatSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { refusal } from "../kernel/errors.js";
import { type Env, readIfPresent, removeFolder, writePrivateFile } from "../system/files.js";
import { git, splitPaths, tryGit } from "../system/git.js";
import { parseJson } from "../system/json.js";
import { OwnRepository } from "./isolation/own-repository.js";
import { findRegistration, register, updateRegistration } from "./isolation/registration.js";
import { takeStaged } from "./isolation/staged.js";
import { declaredSubmodules, relinkSubmodules } from "./isolation/submodule-links.js";
import { DURABLE, type Repository, UNATTENDED } from "./repository.js";
import { type Difference, parseRawDiff, parseStatus, untouchedAmong } from "./unnormalised.js";
import { notesSchema, type WorktreeNotes } from "./worktree-notes.js";

/** Without `submodule.active`, git would want to record each submodule in the user's config. */
const SETTINGS = [...UNATTENDED, ...DURABLE, "-c", "submodule.active=.", "-c", "core.splitIndex=false"];
const RAW = ["--raw", "-z", "--no-abbrev", "--no-renames"];

export function worktreesFolder(repository: Repository, projectRoot: string, configured: string | undefined): string {
  return configured ? resolve(projectRoot, configured.replace(/^~(?=\/)/, homedir())) : `${repository.top}.lanes`;
}

/**
 * The checkout of one lane, or one check tree. The runner's git reaches it through its registration in the project's
 * repository, with HEAD detached. All else that runs in it sees a repository of its own.
 */
export class Worktree {
  constructor(
    readonly repository: Repository,
    readonly path: string,
  ) {}

  /** The project's folder within it. */
  get cwd(): string {
    return join(this.path, this.repository.subfolder);
  }

  /** Whether loopx made it. */
  get exists(): boolean {
    return this.registration !== undefined && existsSync(this.own("loopx.json"));
  }

  get notes(): WorktreeNotes {
    const text = this.registration && readIfPresent(this.own("loopx.json"));
    // Without notes, every edit counts as somebody's work and is saved.
    return notesSchema.safeParse(parseJson(text)).data ?? { private: [] };
  }

  note(changes: Partial<WorktreeNotes>): void {
    writePrivateFile(this.own("loopx.json"), JSON.stringify({ ...this.notes, ...changes }));
  }

  /** Refuses a folder that loopx did not make. A detached worktree with no notes is ours, half made in a crash. */
  requireUsable(): void {
    if (!existsSync(this.path) || this.exists || readdirSync(this.path).length === 0) return;
    if (this.registration && !readIfPresent(this.own("HEAD"))?.startsWith("ref:")) return;
    const hint = "Move it away, or set worktree_root.";
    throw refusal(
      "path_taken",
      `${this.path} is not a worktree that loopx made for this repository, so it is left alone.`,
      hint,
    );
  }

  async ensure(commit: () => Promise<string>): Promise<void> {
    this.requireUsable();
    if (this.exists) return;
    const at = await commit();
    mkdirSync(dirname(this.path), { recursive: true });
    await register(this.repository, this.path, at);
    this.relink();
    await this.git(["checkout", "--quiet", "--force", "--no-recurse-submodules", "--detach", at]);
    this.note({ left: at });
  }

  async head(): Promise<string | undefined> {
    if (!this.registration) return undefined;
    const text = readIfPresent(this.own("HEAD"))?.trim() ?? "";
    return /^[0-9a-f]+$/.test(text) ? text : this.git(["rev-parse", "--verify", "HEAD"]).catch(() => undefined);
  }

  get ownRepository(): OwnRepository {
    return new OwnRepository(this.repository, this.path, this.own(""));
  }

  /** Gives it a fresh repository of its own. Call it before anything runs here, once earlier work has been saved. */
  async isolate(): Promise<void> {
    this.relink();
    const settings = this.git(["config", "--list", "--show-scope", "-z"]);
    await this.ownRepository.renew((await this.head()) ?? "", settings, ignorePatterns(this.notes.private));
  }

  /** Deletes it, with all that it holds. */
  remove(): void {
    for (const path of [this.path, this.own("")]) removeFolder(path);
  }

  /** Call this only once nothing else runs here: a killed git leaves its locks behind. */
  unlock(): void {
    this.relink();
    for (const name of ["index.lock", "HEAD.lock", "rebase-merge", "rebase-apply", "sequencer", "locked"])
      rmSync(this.own(name), { recursive: true, force: true });
  }

  /** Makes the files exactly those of a commit. Ignored and private files stay, so caches are warm. */
  async resetTo(commit: string): Promise<void> {
    await this.git(["checkout", "--quiet", "--force", "--detach", commit]);
    await this.git(["clean", "-ffdq"]);
    if (this.notes.merged) this.note({ merged: undefined });
    for (const folder of this.notes.folders ?? [])
      if (!existsSync(resolve(this.path, folder))) mkdirSync(join(this.path, folder), { recursive: true });
    await this.updateSubmodules();
    await this.showHead();
  }

  async updateSubmodules(...flags: string[]): Promise<void> {
    if (this.hasSubmodules) await this.git(["submodule", "update", "--quiet", "--recursive", ...flags]);
  }

  /** The paths that differ from HEAD or are new, without those that git also shows as modified in a fresh checkout. */
  async editedPaths(): Promise<string[]> {
    const { all, untouched } = await this.status();
    return all.filter((each) => !untouched.has(each)).map(({ path }) => path);
  }

  private async status(): Promise<{ all: Difference[]; untouched: Set<Difference> }> {
    const all = parseStatus(await this.git(["status", "--porcelain=v2", "-z", "--no-renames", "-uall"]));
    const sameBytes = await untouchedAmong(this, "HEAD", all);
    return { all, untouched: new Set(sameBytes.filter(({ oldMode, mode }) => oldMode === mode)) };
  }

  async untrackedPaths({ folders }: { folders: boolean }): Promise<string[]> {
    return splitPaths(await this.git(["ls-files", "-zo", "--exclude-standard", ...(folders ? ["--directory"] : [])]));
  }

  async keepPrivate(paths: string[]): Promise<void> {
    const known = this.notes.private;
    if (paths.every((path) => known.includes(path))) return;
    const all = [...new Set([...known, ...paths])];
    // Naming our own excludes file turns off the user's, so its patterns are carried over.
    const configured = (await tryGit(this.repository.top, ["config", "--path", "core.excludesFile"])).stdout;
    const theirs = configured || join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "git", "ignore");
    writePrivateFile(this.own("loopx.exclude"), `${readIfPresent(theirs) ?? ""}\n${ignorePatterns(all)}`);
    this.note({ private: all });
  }

  /** Takes over what was staged in its own repository, where the files alone do not show it. */
  async takeStaged(): Promise<void> {
    const index = this.ownRepository.changedIndex();
    if (index) await takeStaged(this.path, this.git.bind(this), index);
  }

  /** The tree of the files as they are, whatever the agent has staged or committed since `start`. */
  async snapshot(start: string): Promise<string> {
    try {
      await this.git(["add", "--all", "--sparse"]);
    } catch (error) {
      // git refuses a repository within this one that has no commit.
      if (this.dissolveRepositories(await this.untrackedPaths({ folders: false })).length === 0) throw error;
      return this.snapshot(start);
    }
    const { private: hidden, merged } = this.notes;
    const base = merged?.onto === start ? merged.tree : start;
    const differences = parseRawDiff(await this.git(["diff-index", "--cached", ...RAW, base]));
    const untouched = await untouchedAmong(this, base, differences);
    const entries = untouched.map(({ mode, blob, path }) => `${mode} ${blob}\t${path}\0`).join("");
    if (entries) await this.git(["update-index", "-z", "--index-info"], entries);
    const added = differences.filter(({ isAdded }) => isAdded).map(({ path }) => path);
    const isLeak = (path: string): boolean => hidden.some((own) => `${path}/`.startsWith(own.replace(/\/?$/, "/")));
    const dissolved = this.dissolveRepositories(added.filter((path) => !isLeak(path)));
    const unwanted = [...added.filter(isLeak), ...dissolved];
    if (unwanted.length > 0) await this.git(["update-index", "--force-remove", "-z", "--stdin"], unwanted.join("\0"));
    return dissolved.length > 0 ? this.snapshot(start) : this.git(["write-tree"]);
  }

  /**
   * git would commit only a pointer to a nested repository that is no submodule, though the validator saw its files.
   * This turns those among `paths` into plain folders, moves their history to `.git/loopx-nested`, and returns them.
   */
  private dissolveRepositories(paths: string[]): string[] {
    const declared = declaredSubmodules(this.path);
    const isFolder = (path: string): boolean => lstatSync(join(this.path, path)).isDirectory();
    const nested = paths.filter(
      (path) => existsSync(join(this.path, path, ".git")) && isFolder(path) && !declared.includes(path),
    );
    for (const path of nested) {
      const history = join(this.path, path, ".git");
      cpSync(history, join(this.repository.common, "loopx-nested", String(Date.now()), path, ".git"), {
        recursive: true,
      });
      rmSync(history, { recursive: true });
    }
    return nested;
  }

  /** Points HEAD at a commit whose tree is the current files. */
  async adopt(commit: string): Promise<void> {
    await this.git(["update-ref", "--no-deref", "HEAD", commit]);
    await this.showHead();
  }

  /** Applies a commit's change to the files, and returns the paths that conflict. Those keep their markers. */
  async apply(commit: string): Promise<string[]> {
    const { parents } = await this.repository.describe(commit);
    const args = ["cherry-pick", "--no-commit", ...(parents.length > 1 ? ["-m", "1"] : []), commit];
    return this.conflictsOf(args).catch(() => this.withoutUnnormalised(() => this.conflictsOf(args)));
  }

  /** The same, for all that another line of history has and HEAD lacks. */
  merge(commit: string): Promise<string[]> {
    const args = ["merge", "--no-commit", "--no-ff", "--no-verify-signatures", "--quiet", commit];
    // It cannot be tried first, as `apply` is: a merge that git refuses rewrites the modified files.
    return this.withoutUnnormalised(() => this.conflictsOf(args));
  }

  /** All that differs from a commit, new files included. The lane's own index is left alone. */
  async diffFrom(commit: string): Promise<string> {
    const env = { GIT_INDEX_FILE: this.own(`loopx.${process.pid}.index`) };
    const run = (args: string[], input?: string): Promise<string> => this.git(args, input, env);
    try {
      await run(["read-tree", commit]);
      await run(["add", "--all", "--sparse", "--intent-to-add"]);
      const untouched = await untouchedAmong(this, commit, parseRawDiff(await run(["diff", ...RAW, commit, "--"])));
      const paths = untouched.map(({ path }) => path).join("\0");
      if (paths) await run(["update-index", "--assume-unchanged", "-z", "--stdin"], paths);
      return await run(["diff", "--no-ext-diff", "--no-color", "--src-prefix=a/", "--dst-prefix=b/", commit, "--"]);
    } finally {
      rmSync(env.GIT_INDEX_FILE, { force: true });
    }
  }

  /** git refuses to merge into a file that looks modified, but not into one that is missing. */
  private async withoutUnnormalised(merge: () => Promise<string[]>): Promise<string[]> {
    const paths = new Set([...(await this.status()).untouched].map(({ path }) => path));
    if (paths.size === 0) return merge();
    for (const path of paths) rmSync(join(this.path, path));
    try {
      return await merge();
    } finally {
      const missing = splitPaths(await this.git(["ls-files", "-z", "--deleted"])).filter((path) => paths.has(path));
      await this.git(["checkout-index", "-z", "--stdin"], missing.join("\0"));
    }
  }

  private async conflictsOf(args: string[]): Promise<string[]> {
    const env = { ...this.location, ...(await this.repository.committer()) };
    const result = await tryGit(this.path, [...this.settings, ...args], { env });
    const conflicts = result.ok ? [] : splitPaths(await this.git(["diff", "-z", "--name-only", "--diff-filter=U"]));
    if (!result.ok && conflicts.length === 0)
      throw refusal("git_failed", `git ${args[0]} failed: ${result.stderr}`, `Look at ${this.path}`);
    for (const name of ["MERGE_HEAD", "MERGE_MSG", "MERGE_MODE"]) rmSync(this.own(name), { force: true });
    // An agent may not be allowed to run git, so the conflicts are left as plain edits.
    const add = ["--literal-pathspecs", "add", "--all", "--force", "--sparse", "--pathspec-file-nul"];
    if (conflicts.length > 0) await this.git([...add, "--pathspec-from-file=-"], conflicts.join("\0"));
    this.note({ merged: { onto: (await this.head()) ?? "", tree: await this.git(["write-tree"]) } });
    await this.showHead();
    return conflicts;
  }

  /** Its own repository follows the runner's HEAD and index. */
  private async showHead(): Promise<void> {
    this.ownRepository.follow((await this.head()) ?? "");
  }

  private relink(): void {
    updateRegistration(this.repository, this.own(""), this.path);
    relinkSubmodules(this.path, this.own(""));
  }

  async git(args: string[], input?: string, env?: Env): Promise<string> {
    return git(this.path, [...this.settings, ...args], { input, env: { ...this.location, ...env } });
  }

  private get location(): Env {
    return { GIT_DIR: this.own(""), GIT_WORK_TREE: this.path };
  }

  private get settings(): string[] {
    const excludes = this.own("loopx.exclude");
    return [...SETTINGS, ...(existsSync(excludes) ? ["-c", `core.excludesFile=${excludes}`] : [])];
  }

  get hasSubmodules(): boolean {
    return existsSync(join(this.path, ".gitmodules"));
  }

  private get registration(): string | undefined {
    return findRegistration(this.repository, this.path);
  }

  /** The path of a file in its registration, which goes when the worktree does. No sandboxed command can write there. */
  own(name: string): string {
    const { registration } = this;
    if (registration) return join(registration, name);
    throw refusal("worktree_missing", `The worktree ${this.path} is gone.`, "The next turn makes a new one.");
  }
}

function ignorePatterns(paths: string[]): string {
  return paths.map((path) => `/${path.replace(/[\\*?[\] ]/g, "\\$&").replaceAll("\n", "?")}\n`).join("");
}
