import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createSqliteFile, SqliteStore } from "../../src/store/sqlite-store.js";
import { CLI, ROOT, Sandbox } from "../support/sandbox.js";
import { conformance } from "./conformance.js";

conformance(
  "SQLite",
  async () => {
    const path = join(new Sandbox({ git: false }).folder, "kernel.db");
    createSqliteFile(path);
    return async () => {
      const store = new SqliteStore(path);
      onTestFinished(() => store.close());
      return store;
    };
  },
  { rivals: 1 },
);

test("a project on SQLite loads nothing of PostgreSQL", async () => {
  const box = new Sandbox({ git: false });
  const coverage = join(box.folder, "coverage");
  const env = { NODE_V8_COVERAGE: coverage };
  for (const args of [["connect"], ["status"], ["state", "verify"]])
    expect((await box.run(args, { env })).code).toBe(0);
  const loaded = readdirSync(coverage).flatMap((name) => JSON.parse(box.read(join(coverage, name))).result);
  const urls = loaded.map(({ url }) => url).join("\n");
  const chunks = join(ROOT, "dist", "chunks");
  const ofPostgres = readdirSync(chunks).filter((name) =>
    /pg_advisory_xact_lock|SCRAM-SHA-256|PGSSLROOTCERT"/.test(readFileSync(join(chunks, name), "utf8")),
  );
  expect(urls).toContain(CLI);
  expect(ofPostgres).not.toEqual([]);
  expect(ofPostgres.filter((name) => urls.includes(name))).toEqual([]);
});

test.each([
  ["mysql://me:hunter2@127.0.0.1/db", /not a PostgreSQL URL/],
  ["", /not a PostgreSQL URL/],
  ["postgres://me:hunter2/x@127.0.0.1/db", /cannot be parsed/],
  ["postgres://me:hunter2", /port is not a number/],
  ["postgres://me:hunter2%@127.0.0.1/db", /starts no escape/],
  ["postgres://me:hunter2@127.0.0.1/db?sslmod=require", /Did you mean \\"sslmode/],
  ["postgres://me:hunter2@127.0.0.1/db?sslmode=always", /sslmode is none of/],
  ['postgres://me:hunter2@127.0.0.1/db?schema=a";drop', /Its schema must be/],
])("the store %j is refused, is not echoed, and makes no local board", async (url, message) => {
  const box = new Sandbox({ git: false });
  const result = await box.json(["connect", "--store", url]);
  expect(result).toMatchObject({ code: 2, error_code: "bad_store" });
  expect(JSON.stringify(result)).toMatch(message);
  expect(JSON.stringify(result)).not.toContain("hunter2");
  expect(existsSync(join(box.project, ".loopx"))).toBe(false);
});
