import { chmodSync, linkSync, rmSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { hasCode } from "../kernel/errors.js";
import type { Clock } from "../kernel/lease.js";
import { FORMAT_VERSION, GOAL_IDS, newerFormat, SCHEMA } from "./schema.js";
import { signal, watchSignals } from "./signal-files.js";
import type { RunSql, SqlRow, SqlValue } from "./sql.js";
import { SqlTransaction } from "./sql-transaction.js";
import { type Database, openDatabase, type Statement } from "./sqlite-driver.js";
import { damaged, explain, missing } from "./sqlite-errors.js";
import type { KernelAccess, Store, Topic, Transaction } from "./store.js";
import { requireUnsealed, SEAL, WholeKernel } from "./whole-kernel.js";

const BUSY_TIMEOUT_MS = 30_000;

function systemClock(): Clock {
  return { now: Date.now(), ticks: Number(process.hrtime.bigint() / 1_000_000n) };
}

/** Makes an empty kernel, unless there is one. It appears whole or not at all. */
export function createSqliteFile(path: string): void {
  const draft = `${path}.${process.pid}.new`;
  try {
    const db = openDatabase(draft);
    db.exec(`BEGIN; ${SCHEMA}; PRAGMA user_version = ${FORMAT_VERSION}; COMMIT; PRAGMA journal_mode = WAL`);
    db.close();
    chmodSync(draft, 0o600);
    linkSync(draft, path);
  } catch (error) {
    if (!hasCode(error, "EEXIST")) throw explain(error, path);
  } finally {
    rmSync(draft, { force: true });
  }
}

export class SqliteStore implements Store {
  readonly shared = false;
  private readonly db: Database;
  private readonly statements = new Map<string, Statement>();
  /** One connection runs one transaction at a time, so callers in this process take turns. */
  private queue: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly path: string,
    private readonly clock: () => Clock = systemClock,
  ) {
    // SQLite would make a missing file, and take an empty one for a new database.
    const size = statSync(path, { throwIfNoEntry: false })?.size;
    if (size === undefined) throw missing(path);
    if (size === 0) throw damaged(path, "the file is empty");
    try {
      this.db = openDatabase(path);
      this.db.exec(`PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON`);
    } catch (error) {
      throw explain(error, path);
    }
    const version = Number(this.query("PRAGMA user_version")[0]?.user_version);
    if (version === 0) throw damaged(path, "it is not a loopx kernel");
    if (version > FORMAT_VERSION) throw newerFormat(path, version);
  }

  get location(): string {
    return this.path;
  }

  goalIds(): Promise<string[]> {
    return this.transact("BEGIN", async () => {
      this.requireUnsealed();
      return this.query(GOAL_IDS).map((row) => String(row.goal));
    });
  }

  read<T>(goalId: string, body: (tx: Transaction) => Promise<T>): Promise<T> {
    return this.transact("BEGIN", () => body(this.openGoal(goalId)));
  }

  write<T>(goalId: string, body: (tx: Transaction) => Promise<T>): Promise<T> {
    return this.transact("BEGIN IMMEDIATE", () => body(this.openGoal(goalId)));
  }

  exclusive<T>(body: (kernel: KernelAccess) => Promise<T>): Promise<T> {
    return this.transact("BEGIN IMMEDIATE", () => body(new WholeKernel(this.run, this.clock())));
  }

  async announce(topic: Topic): Promise<void> {
    signal(dirname(this.path), topic);
  }

  watch(topics: Topic[], onChange: () => void): () => void {
    return watchSignals(dirname(this.path), topics, onChange);
  }

  integrityProblems(): Promise<string[]> {
    return this.inTurn(async () =>
      this.query("PRAGMA integrity_check")
        .map((row) => String(row.integrity_check))
        .filter((line) => line !== "ok"),
    );
  }

  close(): Promise<void> {
    return this.inTurn(async () => this.db.close());
  }

  private readonly run: RunSql = async (sql, params) => this.query(sql, params);

  private requireUnsealed(): void {
    requireUnsealed(this.query(SEAL)[0]?.doc, this.path);
  }

  private openGoal(goalId: string): Transaction {
    this.requireUnsealed();
    return new SqlTransaction(this.run, goalId, this.clock());
  }

  private transact<T>(begin: string, body: () => Promise<T>): Promise<T> {
    return this.inTurn(async () => {
      this.query(begin);
      try {
        const result = await body();
        this.query("COMMIT");
        return result;
      } catch (error) {
        try {
          this.db.exec("ROLLBACK");
        } catch {
          // After some failures SQLite has rolled back by itself.
        }
        throw error;
      }
    });
  }

  private inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = this.queue.then(work);
    this.queue = result.catch(() => {});
    return result;
  }

  private query(sql: string, params: SqlValue[] = []): SqlRow[] {
    try {
      const statement = this.statements.get(sql) ?? this.db.prepare(sql);
      this.statements.set(sql, statement);
      return statement.all(...params);
    } catch (error) {
      throw explain(error, this.path);
    }
  }
}
