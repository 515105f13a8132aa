import type { Board } from "../../control/board.js";
import { commitArrived } from "../../control/completion/outside-commit.js";
import { isAgreed, noteAgreed, noteBase, type Position } from "../../control/landing/base-history.js";
import { cancelMerges, dropMergeTodo, isSyncing, pendingMerges, queueSync } from "../../control/landing/base-sync.js";
import type { Session } from "../../control/session.js";
import { type Entry, needsCarry } from "../../kernel/history/fates.js";
import type { Goal } from "../../kernel/state/model.js";
import { editedPathsIn, git, isAncestor, wasMergedInto } from "../../system/git.js";
import { integrationOf } from "../../workspace/goal-branch.js";
import { compareWithBase } from "../../workspace/history/base.js";
import { followEditsByHand } from "../../workspace/history/by-hand.js";
import { History } from "../../workspace/history/log.js";
import { keepLostLandings } from "../../workspace/history/removed.js";
import type { IntegrationBranch } from "../../workspace/integration.js";
import type { Repository } from "../../workspace/repository.js";

/** How often a shared remote is asked for what people have pushed. */
const REMOTE_LOOK_MS = { busy: 5000, idle: 60_000 };

/** What git says of one position of the two branches. */
interface Finding {
  position: Position;
  need: "nothing" | "merge" | "carry";
  /** The files of the work that the user has taken off the base. */
  removedPaths: Set<string>;
  reflog: number;
}

/** Keeps the integration branch up with the user's base branch, and frees what waited for an outside commit. */
export class BaseFollower {
  private readonly branch: IntegrationBranch;
  private readonly history: History;
  /** By awaited commit, the tip that lacks it, so that git is asked again only when that moves. */
  private readonly lacking = new Map<string, string>();
  private last?: Finding;

  constructor(
    private readonly session: Session,
    private readonly repository: Repository,
  ) {
    this.branch = integrationOf(session, repository);
    this.history = new History(session, repository);
  }

  async look(say?: (notice: string) => void): Promise<void> {
    const { session, branch } = this;
    const { policy, counts, awaited } = await session.read(async (board) => ({
      ...board.goal,
      awaited: await awaitedNow(board),
    }));
    await branch.refresh(counts.ready > 0 ? REMOTE_LOOK_MS.busy : REMOTE_LOOK_MS.idle);
    if (awaited.length > 0) await this.freeArrived(awaited, await branch.ensure(policy.base));

    const { base } = policy;
    const position = await this.position(base);
    if (await session.read((board) => isAgreed(board, position))) return;
    const isCurrent = async (): Promise<boolean> => {
      // Another host may have acted on a newer base than this one has seen.
      await branch.refresh();
      return JSON.stringify(await this.position(base)) === JSON.stringify(position);
    };
    if (JSON.stringify(this.last?.position) !== JSON.stringify(position)) {
      if (!(await isCurrent())) return this.look(say);
      const lost = await keepLostLandings(session, this.history);
      if (lost) say?.(lost);
      this.last = await this.examine(position, base);
    }
    const finding = this.last;
    if (!finding || (base && (await this.isBeingRecommitted(base, finding)))) return;
    const step = async (board: Board): Promise<boolean> => {
      await this.act(board, base, finding);
      return board.hasEvents || finding.need === "nothing";
    };
    if ((await session.read(step)) && (await isCurrent())) await session.write(step);
  }

  private async position(base: string | undefined): Promise<Position> {
    const { branch, repository } = this;
    const stamp = base && !branch.remote ? repository.reflogStamp(base) : undefined;
    return { tip: await branch.tip(), base: base && (await branch.baseTip(base)), stamp };
  }

  private async examine(position: Position, name: string | undefined): Promise<Finding> {
    const { session, history, branch } = this;
    const { base, tip } = position;
    const reflog = name && !branch.remote ? (await history.reflog(name)).length : 0;
    const entries = base && tip ? await compareWithBase(session, history, { base, tip }) : [];
    await followEditsByHand(session, history, position, entries);
    if (base) await this.cancelOutdated(base);
    const isMerged = !base || !tip || (await isAncestor(this.repository.top, base, tip));
    const pathsOf = ({ commit, fate }: Entry): string[] =>
      fate === "removed" ? commit.files.map(({ path }) => path) : [];
    const otherwise = isMerged ? "nothing" : "merge";
    const need = needsCarry(entries) ? "carry" : otherwise;
    return { position, need, removedPaths: new Set(entries.flatMap(pathsOf)), reflog };
  }

  private async act(board: Board, name: string | undefined, { position, need, reflog }: Finding): Promise<void> {
    const { base } = position;
    if (need === "nothing") await dropMergeTodo(board);
    // A merge that is under way may yet bring in a commit that the base has lost since.
    const isSettled = need === "nothing" && (await pendingMerges(board)).length === 0 && !(await isSyncing(board));
    if (name && base) await noteBase(board, name, base, isSettled ? reflog : undefined);
    if (isSettled) noteAgreed(board, position);
    if (need === "nothing" || !base) return;
    const { name: own } = this.branch;
    await queueSync(
      board,
      base,
      need === "merge" ? `Merge ${name} into ${own}` : `Carry the unmerged work of ${own} onto ${name}`,
    );
  }

  /** A merge of a commit that the base has lost would bring it back. */
  private async cancelOutdated(base: string): Promise<void> {
    const outdated: string[] = [];
    for (const { id, merge = "" } of await this.session.read(pendingMerges))
      if (!(await isAncestor(this.repository.top, merge, base))) outdated.push(id);
    if (outdated.length > 0) await this.session.write((board) => cancelMerges(board, outdated));
  }

  /** After `git reset --soft`, the work is off the base only until the user's next commit. */
  private async isBeingRecommitted(base: string, { removedPaths }: Finding): Promise<boolean> {
    const checkout = removedPaths.size > 0 && !this.branch.remote && (await this.repository.checkoutOf(base));
    const edited = checkout ? await editedPathsIn((args) => git(checkout, args)).catch(() => []) : [];
    return edited.some((path) => removedPaths.has(path));
  }

  private async freeArrived(awaited: Goal["awaited_commits"], tip: string): Promise<void> {
    for (const { todo_id, commit } of awaited) {
      if (this.lacking.get(commit) === tip) continue;
      if (await wasMergedInto(this.repository.top, commit, tip))
        await this.session.write((board) => commitArrived(board, todo_id));
      else this.lacking.set(commit, tip);
    }
  }
}

/** A commit that no todo waits for may never arrive, so git is not asked about it. */
async function awaitedNow(board: Board): Promise<Goal["awaited_commits"]> {
  const awaited: Goal["awaited_commits"] = [];
  for (const each of board.goal.awaited_commits)
    if ((await board.todos({ waitingOn: each.todo_id, limit: 1 })).length > 0) awaited.push(each);
  return awaited;
}
