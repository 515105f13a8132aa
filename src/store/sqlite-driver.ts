import { createRequire } from "node:module";
import type { SqlRow, SqlValue } from "./sql.js";

export interface Statement {
  all(...params: SqlValue[]): SqlRow[];
}

export interface Database {
  exec(sql: string): void;
  prepare(sql: string): Statement;
  close(): void;
}

interface Driver {
  DatabaseSync: new (path: string) => Database;
}

/** Opens a file with Node's own SQLite where it has one, and else with a package that has the same API. */
export function openDatabase(path: string): Database {
  const require = createRequire(import.meta.url);
  if (Number.parseInt(process.versions.node, 10) < 24)
    return new (require("@photostructure/sqlite") as Driver).DatabaseSync(path);
  // Early Node 24 prints an "experimental" warning as the module loads, which would end up in users' output.
  const { emitWarning } = process;
  process.emitWarning = (): void => {};
  try {
    return new (require("node:sqlite") as Driver).DatabaseSync(path);
  } finally {
    process.emitWarning = emitWarning;
  }
}
