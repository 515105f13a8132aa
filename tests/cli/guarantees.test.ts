import { once } from "node:events";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { eventually, Sandbox } from "../support/sandbox.js";

const as = (agent: string) => ["--agent-id", agent];

test("restart recovers without replay", async () => {
  const box = await new Sandbox().connect({ validate: "test -e go || { touch checking; sleep 600; }" });
  await box.loopx("todo", "add", "Survive");
  const { claim_token } = await box.loopx("todo", "claim", ...as("a"));
  const complete = ["todo", "complete", "1", "--evidence", "Done.", "--claim-token", claim_token, ...as("a")];
  const killed = box.start(complete);
  await eventually(() => expect(existsSync(join(box.project, "checking"))).toBe(true));
  killed.kill("SIGKILL");
  await once(killed, "exit");

  // The new process knows nothing but its agent id.
  expect(await box.loopx("quota", "should-run", ...as("a"))).toMatchObject({
    should_run: true,
    selected_todo: { todo_id: "todo_1", claimed_by: "a" },
    quota: { spent_slots: 0, reserved_slots: 1 },
  });
  expect(await box.loopx("todo", "claim", ...as("a"))).toMatchObject({ changed: false, claim_token });
  box.write("go", "");
  expect(await box.loopx(...complete)).toMatchObject({ completed: true, changed: true });
  expect(await box.loopx(...complete)).toMatchObject({ completed: true, changed: false });
  expect(await box.quota()).toMatchObject({ spent_slots: 1, reserved_slots: 0 });
});

test("a user action is surfaced while safe work runs", async () => {
  const box = await new Sandbox().connect();
  await box.json(["todo", "import", "-"], { input: "- [ ] [P0] Migrate\n- [ ] Write docs\n" });
  await box.loopx("gate", "add", "May the table be dropped?", "--blocks", "1");
  expect(await box.loopx("quota", "should-run", ...as("a"))).toMatchObject({
    should_run: true,
    selected_todo: { text: "Write docs" },
    requires_user_action: true,
    user_actions: [{ text: "May the table be dropped?", command: "loopx gate approve 3" }],
  });
  expect(await box.json(["gate", "approve", "3", ...as("a")])).toMatchObject({ code: 1, error_code: "forbidden" });
  await box.exec(["loopx", "gate", "approve", "3"]);
  expect(await box.loopx("todo", "claim", ...as("a"))).toMatchObject({ text: "Migrate" });
});

test("two agents cannot claim the same work: of 16 processes, one wins", async () => {
  const box = await new Sandbox().connect();
  await box.loopx("todo", "add", "Contested");
  const results = await Promise.all(
    Array.from({ length: 16 }, (_, n) => box.json(["todo", "claim", "1", ...as(`a${n}`)])),
  );
  expect(results.map(({ error_code }) => error_code ?? "won").sort()).toEqual([
    ...Array(15).fill("claim_conflict"),
    "won",
  ]);
  expect((await box.todo(1)).claimed_by).toBe(results.find(({ ok }) => ok).claimed_by);
});

test("with 5 slots and 12 racing agents, exactly 5 are spent", async () => {
  const box = await new Sandbox().connect({ validate: "true" });
  await box.loopx("quota", "set", "--slots", "5");
  const agents = Array.from({ length: 12 }, (_, n) => `a${n}`);
  await box.json(["todo", "import", "-"], { input: JSON.stringify(agents) });
  const outcomes = await Promise.all(
    agents.map(async (agent) => {
      const claim = await box.json(["todo", "claim", ...as(agent)]);
      return claim.error_code ?? (await box.loopx("todo", "complete", "--evidence", "Done.", ...as(agent))).completed;
    }),
  );
  expect(outcomes.sort()).toEqual([...Array(7).fill("quota_exhausted"), ...Array(5).fill(true)]);
  expect(await box.loopx("status")).toMatchObject({
    counts: { done: 5 },
    quota: { spent_slots: 5, reserved_slots: 0 },
  });
});

test("failed validation never spends", async () => {
  const box = await new Sandbox().connect({ validate: "echo 2 tests fail; exit 3" });
  await box.loopx("todo", "add", "Break it");
  await box.loopx("todo", "claim", ...as("a"));
  for (const write of ["complete", "update", "complete"]) {
    expect(await box.json(["todo", write, "--evidence", "All green!", ...as("a")])).toMatchObject({
      code: 1,
      error_code: "validation_failed",
      validation: { passed: false, exit_code: 3, output_tail: "2 tests fail" },
    });
  }
  expect(await box.json(["quota", "spend-slot", ...as("a")])).toMatchObject({
    code: 1,
    error_code: "nothing_to_spend",
  });
  expect(await box.quota()).toMatchObject({ spent_slots: 0, reserved_slots: 0 });
  expect(await box.todo(1)).toMatchObject({ status: "blocked", attempts: 3, evidence: null });
});

test("an acknowledgement is idempotent", async () => {
  const box = await new Sandbox({ name: "my project's [*] é" }).connect();
  await box.loopx("todo", "add", "For another", "--for-role", "other");
  const hint = async () => (await box.loopx("quota", "should-run", ...as("a"))).scheduler_hint;
  const env = { CMD: (await hint()).ack_command };
  const ack = async () => JSON.parse((await box.exec(["sh", "-c", "$CMD --json"], { cwd: "/", env })).stdout);
  expect(await ack()).toMatchObject({ already_applied: false });
  const [next, log] = [await hint(), await box.loopx("events")];
  expect(await ack()).toMatchObject({ already_applied: true });
  expect([await hint(), await box.loopx("events")]).toEqual([next, log]);
});

test("no private path or transcript reaches the state", async () => {
  const box = new Sandbox();
  const key = `ghp_${"a1B2".repeat(9)}`;
  const check = box.write(
    join(box.home, "check"),
    `seq -f 'chatter %g.' 5000; echo "$HOME/log $PWD/a.ts ${key}"; test -e ok`,
  );
  await box.connect({ validate: `sh ${check}` });
  const leak = `${box.home}/notes ${key}`;
  await box.loopx("todo", "add", `Text ${leak}`, "--detail", leak);
  await box.loopx("todo", "claim", ...as("a"));
  await box.loopx("todo", "update", "1", "--note", leak);
  await box.loopx("gate", "add", leak);
  await box.loopx("gate", "reject", "2", "--note", leak);
  const complete = ["todo", "complete", "--next-agent-todo", `Next ${leak}`, ...as("a"), "--evidence"];
  expect(await box.json([...complete, "A whole transcript. ".repeat(5000)])).toMatchObject({
    code: 2,
    error_code: "too_long",
  });
  expect(await box.json([...complete, leak])).toMatchObject({ error_code: "validation_failed" });
  box.write("ok", "");
  await box.loopx(...complete, leak);

  const runtime = join(box.project, ".loopx", "runtime");
  const files = readdirSync(runtime).filter((name) => name.startsWith("kernel.db"));
  const state = files.map((name) => readFileSync(join(runtime, name), "latin1")).join();
  expect(state).toContain("~/log ./a.ts [redacted]");
  for (const secret of [key, box.folder, "chatter 4000.", "whole transcript"])
    expect(state.includes(secret), secret).toBe(false);
});

test("a handoff needs no leader", async () => {
  const box = await new Sandbox().connect({ validate: "true" });
  await box.loopx("agent-onboard", "--role", "reviewer", ...as("bea"));
  await box.loopx("agent-onboard", "--task-text", "Build it", "--role", "reviewer", ...as("al"));
  await box.loopx("todo", "claim", ...as("al"));
  const next = ["--next-agent-todo", "Review it", "--next-for-role", "reviewer", "--next-excluded-agent", "al"];
  await box.loopx("todo", "complete", "--evidence", "Built.", ...next, ...as("al"));
  for (const other of ["al", "cy"])
    expect((await box.loopx("quota", "should-run", ...as(other))).should_run).toBe(false);
  expect(await box.loopx("todo", "claim", ...as("bea"))).toMatchObject({ text: "Review it" });
  await box.loopx("todo", "complete", "--evidence", "Reviewed.", ...as("bea"));
  const [, ...sinceConnect] = (await box.loopx("events")).events;
  expect(new Set(sinceConnect.map(({ actor }) => actor))).toEqual(new Set(["al", "bea"]));
  expect((await box.loopx("status")).counts).toMatchObject({ open: 0, done: 2 });
});
