// A tree's `.git`: the repository that agents, `setup` and checks see. It borrows the project's objects, and has copies
// of its refs, settings and hooks. Whatever runs in the tree can write it, so the runner obeys nothing in it, and
// replaces its files instead of writing through them.

import { cpSync, existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, isAbsolute, join } from "node:path";
import { TREE_MARKER } from "../../system/checkout.js";
import { readIfPresent, writePrivateFile } from "../../system/files.js";
import { splitPaths, tryGit } from "../../system/git.js";
import { DURABLE, type Repository } from "../repository.js";
import { configText, parseSetting, type Setting, settingsIn } from "./git-settings.js";

/** Not the stash. */
const COPIED_REFS = ["heads", "tags", "remotes", "notes", "replace", "loopx"].map((kind) => `refs/${kind}/`);
const COPIED_FILES = ["shallow", "info/attributes", "git-crypt"];
/** Saved commits may need these. */
const KEPT = ["modules", "lfs"];
const MOST_TIPS = 50;

/** What the runner keeps about it, in the tree's registration. */
const GIVEN = { refs: "loopx-refs", config: "loopx-config", tips: "loopx-tips", setup: "loopx-setup-config" };

export class OwnRepository {
  readonly folder: string;

  constructor(
    private readonly repository: Repository,
    tree: string,
    private readonly registration: string,
  ) {
    this.folder = join(tree, ".git");
  }

  /** False for a linked worktree, and for a `.git` that was deleted or replaced. */
  get isIntact(): boolean {
    return this.isFolder && isFile(join(this.folder, TREE_MARKER));
  }

  /** Makes it anew. `listing` is the user's settings; `ignored` more patterns for git to ignore. */
  async renew(head: string, listing: Promise<string>, ignored: string): Promise<void> {
    const { repository, registration, folder } = this;
    const { common } = repository;
    const [refs, settings] = await Promise.all([
      repository.git(["for-each-ref", "--format=%(objectname) %(refname)", ...COPIED_REFS]),
      listing.then(settingsIn),
    ]);
    this.empty();
    for (const name of ["refs/heads", "refs/tags", "objects/info", "info"])
      mkdirSync(join(folder, name), { recursive: true });
    this.put("objects/info/alternates", `${join(common, "objects")}\n`);
    this.put("info/exclude", `${readIfPresent(join(common, "info", "exclude")) ?? ""}\n${ignored}`);
    for (const name of COPIED_FILES) copy(join(common, name), join(folder, name));
    copy(join(registration, "info", "sparse-checkout"), join(folder, "info", "sparse-checkout"));

    const own: Setting[] = [["core.bare", "false"], ["gc.auto", "0"], ...this.copyHooks(settings)];
    const ofSetup = splitPaths(readIfPresent(join(registration, GIVEN.setup)) ?? "").map(parseSetting);
    const packed = refs && `${refs}\n`;
    writePrivateFile(join(registration, GIVEN.config), configText([...settings, ...own]));
    writePrivateFile(join(registration, GIVEN.refs), packed);
    this.put("config", configText([...settings, ...own, ...ofSetup]));
    this.put("packed-refs", packed);
    this.follow(head);
  }

  /** Gives it the runner's HEAD and index. The commits that it holds now count as dealt with. */
  follow(head: string): void {
    if (!this.isIntact) return;
    this.put("HEAD", `${head}\n`);
    for (const name of ["index", "index.lock", "HEAD.lock", "MERGE_HEAD", "rebase-merge", "rebase-apply", "sequencer"])
      rmSync(join(this.folder, name), { recursive: true, force: true });
    // git compares the index's own time with its files' to notice an edit within the same second.
    copy(join(this.registration, "index"), join(this.folder, "index"));
    writePrivateFile(join(this.registration, GIVEN.tips), [head, ...this.tips({ head: false })].join("\n"));
  }

  /** Its index, if that is not the runner's any more. */
  changedIndex(): string | undefined {
    const [own, given] = [join(this.folder, "index"), join(this.registration, "index")];
    return this.isIntact && isFile(own) && existsSync(given) && !readFileSync(own).equals(readFileSync(given))
      ? own
      : undefined;
  }

  /** The commits of the branches, tags and stashes that were made in it, and with `head` that of a detached HEAD. */
  newTips(options: { head: boolean }): string[] {
    const known = readIfPresent(join(this.registration, GIVEN.tips)) ?? "";
    return this.isIntact ? this.tips(options).filter((tip) => !known.includes(tip)) : [];
  }

  /** Copies commits to the project's objects, and returns those that it could. */
  async fetch(tips: string[]): Promise<string[]> {
    rmSync(join(this.folder, "commondir"), { recursive: true, force: true });
    this.put("config", readIfPresent(join(this.registration, GIVEN.config)) ?? "");
    this.put("objects/info/alternates", `${join(this.repository.common, "objects")}\n`, { ifPlain: true });
    const settings = [...DURABLE, "-c", "protocol.version=2", "-c", "protocol.file.allow=always"];
    const flags = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--no-recurse-submodules"];
    const fetched: string[] = [];
    for (const tip of tips.slice(0, MOST_TIPS))
      await this.repository.git([...settings, "fetch", ...flags, "--", this.folder, tip]).then(
        () => fetched.push(tip),
        // A ref may name anything, such as an object that a killed git never wrote.
        () => {},
      );
    return fetched;
  }

  /** Keeps the settings that `setup` has made for later turns and checks, since it will not run again. */
  async keepSettings(): Promise<void> {
    const list = async (file: string): Promise<string[]> =>
      splitPaths((await tryGit(this.repository.top, ["config", "--file", file, "--list", "-z"])).stdout);
    const [own, given] = [join(this.folder, "config"), join(this.registration, GIVEN.config)];
    if (!this.isIntact || !isFile(own) || readIfPresent(own) === readIfPresent(given)) return;
    const before = await list(given);
    const added = (await list(own)).filter((entry) => !before.includes(entry));
    writePrivateFile(join(this.registration, GIVEN.setup), added.join("\0"));
  }

  private tips({ head }: { head: boolean }): string[] {
    const read = (name: string): string =>
      (isFile(join(this.folder, name)) && readIfPresent(join(this.folder, name))) || "";
    const ids = (text: string): string[] => text.match(/^[\da-f]{40,64}\b(?! refs\/remotes\/)/gm) ?? [];
    const [packed, given] = [read("packed-refs"), readIfPresent(join(this.registration, GIVEN.refs)) ?? ""];
    const loose = filesIn(this.folder, "refs").filter((name) => !name.startsWith("refs/remotes/"));
    const stashes = read("logs/refs/stash").replace(/^\w+ /gm, "");
    const all = [packed === given ? "" : packed, stashes, ...loose.map(read), head ? read("HEAD") : ""].flatMap(ids);
    const copied = new Set(all.length > 0 ? ids(given) : []);
    return [...new Set(all)].filter((id) => !copied.has(id));
  }

  /** Copies the user's hooks. Returns the setting that keeps an installer from writing to their folder. */
  private copyHooks(settings: Setting[]): Setting[] {
    const given = settings.findLast(([key]) => key === "core.hookspath")?.[1].replace(/^~(?=\/)/, homedir());
    const isOutside = given !== undefined && isAbsolute(given);
    const [theirs, ours] = [isOutside ? given : join(this.repository.common, "hooks"), join(this.folder, "hooks")];
    mkdirSync(ours);
    for (const name of existsSync(join(theirs, "/")) ? readdirSync(theirs) : [])
      if (!name.endsWith(".sample")) copy(join(theirs, name), join(ours, name));
    return isOutside ? [["core.hookspath", ours]] : [];
  }

  /** Leaves only the marker. A repository that something else has put here moves to the project's git folder. */
  private empty(): void {
    const { folder, repository } = this;
    if (this.isFolder && !this.isIntact && existsSync(join(folder, "HEAD")))
      cpSync(folder, join(repository.common, "loopx-nested", String(Date.now()), ".git"), { recursive: true });
    if (!this.isFolder) rmSync(folder, { force: true });
    mkdirSync(folder, { recursive: true });
    for (const name of readdirSync(folder))
      if (!KEPT.includes(name) && name !== TREE_MARKER) rmSync(join(folder, name), { recursive: true });
    this.put(TREE_MARKER, `gitdir: ${this.registration}\n`);
  }

  private put(name: string, content: string, { ifPlain = false } = {}): void {
    const path = join(this.folder, name);
    if (ifPlain && ![dirname(dirname(path)), dirname(path)].every(isFolder)) return;
    rmSync(path, { recursive: true, force: true });
    writeFileSync(path, content, { flag: "wx" });
  }

  private get isFolder(): boolean {
    return isFolder(this.folder);
  }
}

function isFile(path: string): boolean {
  return lstatSync(path, { throwIfNoEntry: false })?.isFile() ?? false;
}

function isFolder(path: string): boolean {
  return lstatSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
}

function filesIn(root: string, path: string): string[] {
  return isFolder(join(root, path))
    ? readdirSync(join(root, path)).flatMap((name) => filesIn(root, `${path}/${name}`))
    : [path];
}

function copy(from: string, to: string): void {
  if (existsSync(from)) cpSync(from, to, { recursive: true, dereference: true, preserveTimestamps: true });
}
