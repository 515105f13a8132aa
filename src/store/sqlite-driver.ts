import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { foldersUpFrom } from "../system/checkout.js";
import { packageRoot } from "../system/installation.js";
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

let prebuilt: Driver | undefined;

/** Opens a file with Node's own SQLite where it has one, and else with a package that has the same API. */
export function openDatabase(path: string): Database {
  const require = createRequire(import.meta.url);
  if (Number.parseInt(process.versions.node, 10) < 24) {
    prebuilt ??= loadPrebuilt() ?? (require("@photostructure/sqlite") as Driver);
    return new prebuilt.DatabaseSync(path);
  }
  // Early Node 24 prints an "experimental" warning as the module loads, which would end up in users' output.
  const { emitWarning } = process;
  process.emitWarning = (): void => {};
  try {
    return new (require("node:sqlite") as Driver).DatabaseSync(path);
  } finally {
    process.emitWarning = emitWarning;
  }
}

/** The package's own search for its binary takes a sixth of a kernel command's time, so the usual place comes first. */
function loadPrebuilt(): Driver | undefined {
  const { platform, arch } = process;
  if (existsSync("/etc/alpine-release")) return undefined;
  const file = `node_modules/@photostructure/sqlite/prebuilds/${platform}-${arch}/@photostructure+sqlite.glibc.node`;
  const folder = [...foldersUpFrom(packageRoot())].find((candidate) => existsSync(`${candidate}/${file}`));
  if (!folder) return undefined;
  try {
    const addon = { exports: {} as Driver };
    process.dlopen(addon, `${folder}/${file}`);
    return addon.exports;
  } catch {
    return undefined;
  }
}
