// Keeps every project's board open, and reads it again when it changes.
import { isDeepStrictEqual } from "node:util";
import { connectedProjects, findIndexed, openToRead } from "../../control/project/other-projects.js";
import type { IndexEntry } from "../../control/project/registry.js";
import type { Session, SessionOptions } from "../../control/session.js";
import { overview } from "../../control/views/overview.js";
import { byAttention, failedRow, rowsOf } from "../../launcher/projects/rows.js";
import type { ShownRow } from "./state.js";

/** Nothing announces a new project, an edit to `loopx.toml`, a runner's death or a server that is back. */
const RESCAN_MS = 5000;
/** A busy board is read at most this often. */
const GAP_MS = 250;

/** One project. Each is read by itself, so one that does not answer delays no other. */
class Watched {
  rows: ShownRow[];
  isShared = false;
  private open?: { session: Session; unwatch(): void };
  private reading?: Promise<void>;
  private isStale = false;
  private timer?: NodeJS.Timeout;
  private closed = false;

  constructor(
    public entry: IndexEntry,
    private readonly options: SessionOptions,
    private readonly onChange: () => void,
  ) {
    this.rows = [{ ...failedRow(entry.root, ""), problem: null, inbox: [], pending: true }];
  }

  /** Resolves once the rows are from after this call. */
  refresh(): Promise<void> {
    this.isStale = true;
    this.reading ??= this.readWhileStale().finally(() => {
      this.reading = undefined;
    });
    return this.reading;
  }

  close(): void {
    this.closed = true;
    clearTimeout(this.timer);
    if (!this.reading) this.release();
  }

  private async readWhileStale(): Promise<void> {
    while (this.isStale && !this.closed) {
      this.isStale = false;
      const rows = await this.read().catch((error: unknown) => {
        // The next read opens it afresh, as after a restore or a move.
        this.release();
        return [{ ...failedRow(this.entry.root, error), inbox: [] }];
      });
      if (isDeepStrictEqual(rows, this.rows)) continue;
      this.rows = rows;
      this.onChange();
    }
    if (this.closed) this.release();
  }

  private async read(): Promise<ShownRow[]> {
    const project = findIndexed(this.entry);
    this.isShared = project.settings.store !== undefined;
    if (!this.open) {
      const session = await openToRead(project, this.options.env ?? process.env);
      this.open = { session, unwatch: session.store.watch(["board", "lanes"], () => this.schedule()) };
    }
    const { session } = this.open;
    const rows: ShownRow[] = [];
    for (const row of await rowsOf(session)) {
      const goal = row.goal_id !== null && row.items.length > 0 && session.with({ goalId: row.goal_id });
      const inbox = goal ? (await overview(goal, await goal.teamOrNone(), { reach: 0 })).inbox.items : [];
      rows.push({ ...row, inbox });
    }
    return rows;
  }

  private schedule(): void {
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      void this.refresh();
    }, GAP_MS);
  }

  private release(): void {
    this.open?.unwatch();
    void this.open?.session.close().catch(() => {});
    this.open = undefined;
  }
}

export class ProjectsWatcher {
  private readonly watched = new Map<string, Watched>();
  private readonly timer = setInterval(() => void this.refresh().catch(() => {}), RESCAN_MS).unref();

  constructor(
    private readonly options: SessionOptions,
    private readonly onChange: () => void,
  ) {}

  get rows(): ShownRow[] {
    return [...this.watched.values()].flatMap(({ rows }) => rows).sort(byAttention);
  }

  /** Reads every project again. It waits for the local boards; the shared ones report when they answer. */
  async refresh(): Promise<void> {
    const entries = connectedProjects(this.options);
    for (const [root, project] of this.watched) {
      if (entries.some((entry) => entry.root === root)) continue;
      project.close();
      this.watched.delete(root);
      this.onChange();
    }
    const local = entries.flatMap((entry) => {
      const project = this.watched.get(entry.root) ?? new Watched(entry, this.options, this.onChange);
      this.watched.set(entry.root, Object.assign(project, { entry }));
      const read = project.refresh();
      return project.isShared ? [] : read;
    });
    await Promise.all(local);
  }

  refreshOne(root: string): void {
    void this.watched.get(root)?.refresh();
  }

  close(): void {
    clearInterval(this.timer);
    for (const project of this.watched.values()) project.close();
    this.watched.clear();
  }
}
