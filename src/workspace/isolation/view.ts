// A lane, a check tree or a submodule of one, as the runner's git sees it: through a git folder that is in the project's
// own, and never through the `.git` among its files, which is for agents, `setup` and checks.

import { delimiter, isAbsolute, join } from "node:path";
import { type Env, readIfPresent } from "../../system/files.js";
import { type GitOptions, type GitResult, git, tryGit } from "../../system/git.js";
import { DURABLE, UNATTENDED } from "../repository.js";

const SETTINGS = [
  // Without this, git would want to record each submodule in the user's config.
  "submodule.active=.",
  "submodule.recurse=false",
  // Its index is copied, so it must be whole.
  "core.splitIndex=false",
].flatMap((setting) => ["-c", setting]);

/** These would run git inside each submodule, with whatever config they find there. */
const ENTER_SUBMODULES = ["status", "diff"];

export class View {
  readonly path: string;
  /** The lane or check tree that it is, or is in. */
  readonly top: string;
  /** Has its HEAD and index. */
  readonly gitDir: string;
  /** Has its objects, refs and config. */
  readonly common: string;

  constructor(
    place: Pick<View, "path" | "top" | "gitDir" | "common">,
    private readonly settings: string[] = [],
  ) {
    ({ path: this.path, top: this.top, gitDir: this.gitDir, common: this.common } = place);
  }

  git(args: string[], input?: string, env?: Env): Promise<string> {
    return git(this.path, ...this.call(args, input, env));
  }

  tryGit(args: string[], input?: string, env?: Env): Promise<GitResult> {
    return tryGit(this.path, ...this.call(args, input, env));
  }

  async head(): Promise<string | undefined> {
    const text = readIfPresent(join(this.gitDir, "HEAD"))?.trim() ?? "";
    return /^[0-9a-f]+$/.test(text) ? text : this.git(["rev-parse", "--verify", "HEAD"]).catch(() => undefined);
  }

  private call(args: string[], input?: string, env?: Env): [string[], GitOptions] {
    const at = args.findIndex((arg, index) => !arg.startsWith("-") && args[index - 1] !== "-c");
    const safe = ENTER_SUBMODULES.includes(args[at] ?? "")
      ? args.toSpliced(at + 1, 0, "--ignore-submodules=dirty")
      : args;
    // A relative entry would find a filter's program among the tree's files.
    const PATH = process.env.PATH?.split(delimiter).filter(isAbsolute).join(delimiter);
    return [
      [...UNATTENDED, ...DURABLE, ...SETTINGS, ...this.settings, ...safe],
      { input, env: { PATH, GIT_DIR: this.gitDir, GIT_WORK_TREE: this.path, ...env } },
    ];
  }
}
