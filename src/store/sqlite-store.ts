import { chmodSync, linkSync, rmSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { hasCode, refusal } from "../kernel/errors.js";
import type { Clock } from "../kernel/lease.js";
import { FORMAT_VERSION, GOAL_IDS, SCHEMA } from "./schema.js";
import { signal, watchSignals } from "./signal-files.js";
import type { SqlRow, SqlValue } from "./sql.js";
import { SqlTransaction } from "./sql-transaction.js";
import { type Database, openDatabase, type Statement } from "./sqlite-driver.js";
import { damaged, explain, missing } from "./sqlite-errors.js";
import type { Store, Topic, Transaction } from "./store.js";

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
    if (version > FORMAT_VERSION) {
      throw refusal(
        "newer_format",
        `The kernel at ${path} has format ${version}; this loopx reads up to ${FORMAT_VERSION}.`,
        "Upgrade loopx.",
      );
    }
  }

  goalIds(): Promise<string[]> {
    return this.inTurn(async () => this.query(GOAL_IDS).map((row) => String(row.goal)));
  }

  read<T>(goalId: string, body: (tx: Transaction) => Promise<T>): Promise<T> {
    return this.transact("BEGIN", goalId, body);
  }

  write<T>(goalId: string, body: (tx: Transaction) => Promise<T>): Promise<T> {
    return this.transact("BEGIN IMMEDIATE", goalId, body);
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

  private transact<T>(begin: string, goalId: string, body: (tx: Transaction) => Promise<T>): Promise<T> {
    return this.inTurn(async () => {
      this.query(begin);
      try {
        const result = await body(
          new SqlTransaction(async (sql, params) => this.query(sql, params), goalId, this.clock()),
        );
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
