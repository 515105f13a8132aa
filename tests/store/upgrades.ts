import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { verifyState } from "../../src/control/admin/replay.js";
import { writeBack } from "../../src/control/completion/write-back.js";
import { upgradeIfOlder } from "../../src/control/project/open-store.js";
import { quotaStatus } from "../../src/control/quota/budget.js";
import { openSession, type SessionOptions } from "../../src/control/session.js";
import { addTodos } from "../../src/control/todos/add.js";
import { cancelTodo } from "../../src/control/todos/edit.js";
import { listTodos } from "../../src/control/todos/list.js";
import { NO_CHANGES } from "../../src/store/queries.js";
import { FORMAT_VERSION, TABLES } from "../../src/store/schema.js";
import { STEPS } from "../../src/store/upgrade/steps.js";
import { identify } from "../../src/system/process-table.js";

/** A fixture's store, and a plain connection to it such as an older loopx has. */
export interface Loaded {
  options: SessionOptions;
  /** Runs a statement, which stays prepared on the connection. */
  sql(text: string): Promise<Record<string, unknown>[]>;
  format(): Promise<number>;
  setFormat(format: number): Promise<unknown>;
}

/** scripts/kernel-fixture.mjs makes the fixtures of a new format. */
export function fixture(format: number, extension: string): string {
  return join(import.meta.dirname, "fixtures", `format-${format}.${extension}`);
}

export async function open(options: SessionOptions) {
  const session = await openSession({ goalId: "g", ...options });
  onTestFinished(() => session.close());
  return session;
}

const worker = { id: "sh", role: "builder", capabilities: [], takes: "shell" };
/** A lane's row as format 1 stores it, without its host and runner. */
export const IDLE_LANE = {
  lane_id: "sh",
  agent: "shell",
  worker,
  index: 0,
  workspace: "",
  state: "idle",
  since: 0,
  beat_at: 0,
};

const FORMATS = Array.from({ length: FORMAT_VERSION }, (_, index) => index + 1);
const heartbeat = (kind: string, value: object) =>
  `INSERT INTO live (goal,kind,key,doc) VALUES ('g','${kind}','sh','${JSON.stringify({ kind, key: "sh", value })}')
    ON CONFLICT (goal,kind,key) DO UPDATE SET doc = excluded.doc`;

/** How every store must treat its older formats. */
export function upgrades(name: string, load: (format: number) => Promise<Loaded>) {
  describe(`formats on ${name}`, () => {
    test.for(FORMATS)("format %i opens, shows its board, and takes more work", async (version) => {
      const { options, format } = await load(version);
      const user = await open(options);
      expect(await format()).toBe(FORMAT_VERSION);
      expect(await verifyState(user)).toMatchObject({ goals: 2 });
      const board = { todos: (await listTodos(user, {})).todos, quota: (await quotaStatus(user)).quota };
      expect(board).toMatchObject(JSON.parse(readFileSync(fixture(version, "json"), "utf8")));
      await writeBack(user, { id: "10", kind: "done", evidence: "Done after an upgrade" });
      await verifyState(user);
    });

    test("a format 1 connection can write nothing after the upgrade, even with a prepared statement", async () => {
      const { options, sql } = await load(1);
      const writes = [
        heartbeat("note", {}),
        "INSERT INTO events SELECT * FROM events WHERE id < 0",
        ...TABLES.flatMap((table) => [`UPDATE ${table} SET goal = goal`, `DELETE FROM ${table} WHERE goal = 'none'`]),
      ];
      for (const write of writes) await sql(write);
      await open(options);
      for (const write of writes) await expect(sql(write), write).rejects.toThrow("restart with the new loopx");
    });

    test("a later upgrade stops a session that is open", async () => {
      const { options, setFormat } = await load(FORMAT_VERSION);
      const user = await open(options);
      await setFormat(FORMAT_VERSION + 1);
      await expect(addTodos(user, [{ text: "Too late" }])).rejects.toMatchObject({ code: "newer_format" });
    });

    test("a step that fails leaves format 1 intact and readable, and a write says why", async () => {
      const { options, sql, format } = await load(1);
      const { sql: statements } = STEPS[0];
      const broken = vi.spyOn(STEPS[0], "sql");
      onTestFinished(() => broken.mockRestore());
      broken.mockImplementation((dialect) => [...statements(dialect), "DELETE FROM todos", "DROP TABLE absent_one,"]);
      const user = await open(options);
      await expect(addTodos(user, [{ text: "Refused" }])).rejects.toMatchObject({ code: "upgrade_failed" });
      expect(await format()).toBe(1);
      await verifyState(user);
      await sql(heartbeat("note", {}));
    });

    test("the upgrade from format 1 rebuilds the projections", async () => {
      const { options, sql } = await load(1);
      await sql("DELETE FROM hours");
      await verifyState(await open(options));
    });

    test("format 1 has no count of folded todos: it verifies without one, and its upgrade makes it", async () => {
      const { options, sql } = await load(1);
      const { host } = await open({ ...options, dryRun: true });
      await sql(heartbeat("lane", { ...IDLE_LANE, runner: identify(process.ppid), host }));
      const user = await open(options);
      const [{ todo_id }] = await addTodos(user, [{ text: "Watch", cadence_seconds: 60 }]);
      await cancelTodo(user, todo_id);
      await sql(`UPDATE goals SET doc = REPLACE(doc, ',"folded":{"done":0,"cancelled":1}', '')`);
      const look = () =>
        user.read(async (board) => {
          const [latest] = await board.todos({
            columns: ["cancelled"],
            order: "recent",
            withoutFolded: true,
            limit: 1,
          });
          return [latest.text, board.goal.folded?.cancelled];
        });
      expect(await look()).toEqual(["Cancelled", undefined]);
      await verifyState(user);

      await sql("DELETE FROM live");
      await verifyState(await open(options));
      expect(await look()).toEqual(["Cancelled", 1]);
    });

    test("a dry run and a sealed store stay at format 1", async () => {
      const { options, format } = await load(1);
      const preview = await open({ ...options, dryRun: true });
      await addTodos(preview, [{ text: "Only shown" }]);
      await preview.store.exclusive((all) => all.setMark({ move_id: "m", state: "left", other: "Mars" }));
      await expect(open(options)).rejects.toMatchObject({ code: "store_moved" });
      expect(await format()).toBe(1);
    });

    test.for(["lane", "owner"])("the upgrade waits for an older runner's %s row", async (kind) => {
      const { options, sql, format } = await load(1);
      const { host } = await open({ ...options, dryRun: true });
      const runner = identify(process.ppid);
      const row = kind === "lane" ? { ...IDLE_LANE, runner } : { agent: "sh", process: runner, mark: "m" };
      await sql(heartbeat(kind, { ...row, host }));

      const user = await open(options);
      await addTodos(user, [{ text: "Format 1 has this event" }]);
      const events = [{ type: "from_the_future", event_id: 999, at: 0 }];
      const pending = { code: "upgrade_pending" };
      await expect(user.store.write("g", (tx) => tx.write({ ...NO_CHANGES, events }))).rejects.toMatchObject(pending);
      await expect(upgradeIfOlder(user, "run_lanes")).rejects.toMatchObject(pending);
      expect(await format()).toBe(1);

      // The older runner writes a projection that a replay would not, and stops.
      await sql("DELETE FROM hours");
      await sql("DELETE FROM live WHERE key = 'sh'");
      await addTodos(user, [{ text: "The next write upgrades" }]);
      expect(await format()).toBe(FORMAT_VERSION);
      await verifyState(user);
    });
  });
}
