import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { claimTodo, releaseClaim } from "../../src/control/claims/claims.js";
import { acknowledgeHint, shouldRun } from "../../src/control/claims/should-run.js";
import { addGate } from "../../src/control/gates/gates.js";
import { createGoal, setPaused } from "../../src/control/project/goals.js";
import { setQuota } from "../../src/control/quota/budget.js";
import { spendSlot, voidSlot } from "../../src/control/quota/receipts.js";
import { onboardAgent } from "../../src/control/team/onboard.js";
import { addTodos } from "../../src/control/todos/add.js";
import { listEvents } from "../../src/control/views/audit.js";
import { status } from "../../src/control/views/status.js";
import { openKernel } from "../support/kernel.js";
import { add, codeOf, quota, todo, work } from "./steps.js";

const todos = (count: number, text = "Task") => Array.from({ length: count }, (_, n) => ({ text: `${n} ${text}` }));

describe("hints", () => {
  test("back off further with each acknowledgement, and start over when the board changes", async () => {
    const { user, agent } = await openKernel();
    await add(user, "Not for a", { for_role: "other" });
    const waits = [];
    for (let n = 0; n < 7; n++) {
      const { id, next_wake_seconds } = (await shouldRun(agent("a"))).scheduler_hint;
      waits.push(next_wake_seconds);
      await acknowledgeHint(agent("a"), id);
    }
    expect(waits).toEqual([30, 60, 120, 240, 480, 900, 900]);
    await add(user, "Nor this", { for_role: "other" });
    expect((await shouldRun(agent("a"))).scheduler_hint).toMatchObject({ action: "backoff", next_wake_seconds: 30 });
    expect(await codeOf(acknowledgeHint(agent("a"), "hint_999_0"))).toBe("unknown_hint");
  });

  test("say when a slot frees, and it does", async () => {
    const { user, agent, pass } = await openKernel();
    await setQuota(user, { slots: 1, window_hours: 1 });
    await addTodos(user, todos(2));
    await work(agent("a"));
    pass(600);
    const packet = await shouldRun(agent("a"));
    expect(packet).toMatchObject({
      state: "throttled",
      scheduler_hint: { action: "wait_for_slot", next_wake_seconds: 3000 },
    });
    pass(2999);
    expect(await codeOf(claimTodo(agent("a")))).toBe("quota_exhausted");
    pass(1);
    expect((await shouldRun(agent("a"))).scheduler_hint).toMatchObject({ action: "run_now", next_wake_seconds: 0 });
  });

  test("a monitor recurs by its cadence, and only a poll that finds a change spends", async () => {
    const { user, agent, pass } = await openKernel();
    await add(user, "Watch CI", { cadence_seconds: 1800 });
    await work(agent("a"), { noChange: "Still green." });
    expect((await quota(user)).spent_slots).toBe(0);
    expect((await shouldRun(agent("a"))).scheduler_hint).toMatchObject({
      action: "wait_until_due",
      next_wake_seconds: 1800,
    });
    pass(1800);
    await work(agent("a"), { evidence: "It broke.", successors: [{ text: "Fix CI" }] });
    expect((await quota(user)).spent_slots).toBe(1);
    expect((await todo(user, 1)).status).toBe("deferred");
  });

  test("asking appends nothing, even when it finds a lease run out", async () => {
    const { user, agent, pass } = await openKernel();
    await add(user, "Task");
    await claimTodo(agent("a"), { ttlSeconds: 1 });
    pass(2);
    const before = await listEvents(user);
    expect((await shouldRun(agent("b"))).should_run).toBe(true);
    expect(await listEvents(user)).toEqual(before);
  });
});

describe("quota", () => {
  test("spend-slot is a receipt, and void-slot gives the slot back once", async () => {
    const { user, agent } = await openKernel();
    await add(user, "Task");
    expect(await codeOf(spendSlot(agent("a")))).toBe("nothing_to_spend");
    await work(agent("a"));
    const receipts = [spendSlot(agent("a")), spendSlot(agent("a")), voidSlot(user, "1"), voidSlot(user, "1")];
    expect((await Promise.all(receipts)).map((each) => [each.appended, each.quota_event.after.spent_slots])).toEqual([
      [true, 1],
      [false, 1],
      [true, 0],
      [false, 0],
    ]);
  });

  test("turns that spend nothing are bounded too", async () => {
    const { user, agent } = await openKernel();
    await setQuota(user, { slots: 1 });
    await add(user, "Task");
    for (let n = 0; n < 3; n++) await releaseClaim(agent("a"), { id: (await claimTodo(agent("a"))).todo_id });
    await expect(claimTodo(agent("a"))).rejects.toThrow("All 3 turns");
  });

  test("a window of 0 is for good, and a lane's limit binds only that lane", async () => {
    const { user, agent, pass } = await openKernel();
    await setQuota(user, { window_hours: 0 });
    await setQuota(user, { lane: "a", slots: 1 });
    await addTodos(user, todos(2));
    await work(agent("a"));
    pass(1e8);
    expect([(await shouldRun(agent("a"))).state, (await shouldRun(agent("b"))).state]).toEqual([
      "throttled",
      "eligible",
    ]);
  });

  test("each goal has its own board, quota and pause", async () => {
    const { user, agent } = await openKernel();
    const [other, a] = [user.with({ goalId: "h" }), agent("a")];
    await createGoal(other, {});
    for (const session of [user, other]) await addTodos(session, todos(2));
    await work(a);
    await setPaused(user, true);
    expect(await shouldRun(a)).toMatchObject({ state: "paused", quota: { spent_slots: 1 } });
    expect(await codeOf(claimTodo(a))).toBe("not_ready");
    expect(await shouldRun(a.with({ goalId: "h" }))).toMatchObject({ state: "eligible", quota: { spent_slots: 0 } });
    await setPaused(user, false);
    expect((await shouldRun(a)).state).toBe("eligible");
  });
});

describe("status", () => {
  test("says why each todo waits, and names as next only what a lane can take", async () => {
    const { root, user } = await openKernel();
    writeFileSync(join(root, "loopx.toml"), '[[lane]]\nid = "builder"\nagent = "codex"\n');
    await addTodos(user, [
      { text: "Train", required_capabilities: ["gpu"], key: "train" },
      { text: "Review", for_role: "reviewer" },
      { text: "Lint", run: "make lint" },
      { text: "Ship", after: ["train"] },
    ]);
    const { next_todo, waiting } = await status(user);
    expect(next_todo).toBeNull();
    expect(waiting.map(({ reason }) => reason)).toEqual([
      "no lane can take it: it needs the capability gpu",
      "no lane can take it: it is for the role reviewer, which no lane has (the roles: builder)",
      "no lane can take it: it has a command that only a shell lane runs",
      "waiting for #1",
    ]);
    await add(user, "[P4] Build");
    expect((await status(user)).next_todo?.text).toBe("Build");
  });

  test("counts an outside agent among those who can take work", async () => {
    const { user, agent } = await openKernel();
    await add(user, "Train", { required_capabilities: ["gpu"] });
    expect((await status(user)).waiting).toHaveLength(1);
    await onboardAgent(agent("a"), { capabilities: ["gpu"] });
    expect(await status(user)).toMatchObject({ waiting: [], next_todo: { text: "Train" } });
  });

  test("it and the packet stay small on a board of long texts", async () => {
    const long = '导出 "quoted"\n'.repeat(500);
    const { user, agent } = await openKernel({ objective: long, validate: `true # ${long}` });
    await addTodos(user, todos(60, long));
    for (let n = 0; n < 12; n++) await claimTodo(agent(`agent-${n}`));
    for (let n = 20; n < 40; n++) await addGate(user, { question: `${n} ${long}`, blocks: [String(n)] });
    const bytes = (value: object) => Buffer.byteLength(JSON.stringify(value));
    expect(bytes(await shouldRun(agent("a"), ["shell"]))).toBeLessThan(2048);
    expect(bytes(await status(user))).toBeLessThan(8192);
    expect((await status(user)).waiting_count).toBe(20);
  });
});
