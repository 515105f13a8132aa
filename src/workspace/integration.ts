import { refusal } from "../kernel/errors.js";
import { integrationBranch, isAncestor, resolveCommit, tryGit } from "../system/git.js";
import type { Remote } from "./remote.js";
import { type Repository, UNATTENDED } from "./repository.js";

/** A goal's integration branch. It only ever moves forward, by compare-and-swap. */
export class IntegrationBranch {
  readonly name: string;
  /** Present when several hosts land on it. */
  readonly remote?: Remote;

  constructor(
    protected readonly repository: Repository,
    goalId: string,
  ) {
    this.name = integrationBranch(goalId);
  }

  tip(): Promise<string | undefined> {
    return this.repository.branchTip(this.name);
  }

  /** The tip, once the branch has been made from the base if it was not there. */
  async ensure(base: string | undefined): Promise<string> {
    const existing = await this.tip();
    if (existing) return existing;
    const failure = await this.move("", await this.firstCommit(base));
    const tip = await this.tip();
    if (tip) return tip;
    throw refusal("git_failed", `Cannot make the branch ${this.name}: ${failure}`, "Mend what git reports.");
  }

  /** Gives git's complaint if the branch was not at `from`, or could not be moved. */
  async move(from: string, to: string): Promise<string | undefined> {
    const patient = ["-c", "core.filesRefLockTimeout=3000", "-c", "core.fsync=all"];
    const args = [...UNATTENDED, ...patient, "update-ref", "-m", "loopx: land", `refs/heads/${this.name}`, to, from];
    await this.repository.outwaitLock(`refs/heads/${this.name}`);
    const { ok, stderr } = await tryGit(this.repository.top, args);
    return ok ? undefined : stderr;
  }

  async contains(commit: string): Promise<boolean> {
    const tip = await this.tip();
    return tip !== undefined && isAncestor(this.repository.top, commit, tip);
  }

  baseTip(base: string): Promise<string | undefined> {
    return this.repository.branchTip(base);
  }

  /** The commit that work starts from when it does not start from this branch. */
  async baseCommit(base: string | undefined): Promise<string> {
    return (base && (await this.baseTip(base))) || this.repository.baseCommit(base);
  }

  /** The commit that a ref or branch names, whichever host made it. */
  find(name: string): Promise<string | undefined> {
    return resolveCommit(this.repository.top, name);
  }

  // On one machine every lane sees every ref and commit, so the next four have nothing to do.

  /** Learns what others have pushed, unless it has looked within this time. */
  async refresh(_olderThanMs?: number): Promise<void> {}

  /** Lets the queue entries behind an agent's build on its commit. */
  async offer(_agent: string, _commit: string): Promise<void> {}

  /** Gets a commit that an agent has offered, and gives whether it is here. */
  async obtain(_agent: string, _commit: string): Promise<boolean> {
    return true;
  }

  /** Lets every host `find` a ref. */
  async share(_ref: string, _commit: string): Promise<void> {}

  /** Why the branch must not move now. */
  async obstacle(): Promise<string | undefined> {
    const checkout = await this.repository.checkoutOf(this.name);
    return (
      checkout &&
      `${this.name} is checked out in ${checkout}, so landing waits. Switch branches there, or run git switch --detach`
    );
  }

  protected firstCommit(base: string | undefined): Promise<string> {
    return this.baseCommit(base);
  }
}
