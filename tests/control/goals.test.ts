import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { goalView, listGoals, setGoal } from "../../src/control/project/goals.js";
import { addGoal, useGoal } from "../../src/control/project/several-goals.js";
import { openSession, type SessionOptions } from "../../src/control/session.js";
import { openKernel } from "../support/kernel.js";
import { project } from "../support/lanes.js";

/** The goal g, and after it the goal a, which sorts first. */
async function twoGoals() {
  const kernel = await openKernel({ validate: "true" });
  kernel.pass(1);
  const second = kernel.user.with({ goalId: "a" });
  await addGoal(second, {});
  const meant = async (options: SessionOptions = {}) => {
    const session = await openSession({ project: kernel.root, env: {}, ...options });
    await session.close();
    return session.goalId;
  };
  return { ...kernel, second, meant, toml: (text: string) => writeFileSync(join(kernel.root, "loopx.toml"), text) };
}

test("bare commands mean the oldest goal, even while loopx.toml has a mistake", async () => {
  const { user, meant, toml } = await twoGoals();
  expect(await meant()).toBe("g");
  expect((await listGoals(user)).goals.map(({ in_use }) => in_use)).toEqual([false, true]);
  toml("[[lane");
  expect(await meant()).toBe("g");
});

test("the flag, then the variable, then goal use, then loopx.toml decide", async () => {
  const { user, meant, toml } = await twoGoals();
  toml('goal = "a"');
  expect(await meant()).toBe("a");
  const { warnings } = await useGoal(user, { LOOPX_GOAL_ID: "a" });
  expect(warnings).toEqual([expect.stringContaining("LOOPX_GOAL_ID"), expect.stringContaining("loopx.toml names a")]);
  expect(await meant()).toBe("g");
  expect(await meant({ env: { LOOPX_GOAL_ID: "a" } })).toBe("a");
  expect(await meant({ env: { LOOPX_GOAL_ID: "a" }, goalId: "g" })).toBe("g");
  expect(await useGoal(user, {}, { clear: true })).toMatchObject({ goal_id: "a", warnings: [] });
  expect(await meant()).toBe("a");
});

test("a goal in loopx.toml that does not exist is refused, until one is chosen", async () => {
  const { second, meant, toml } = await twoGoals();
  toml('goal = "typo"');
  await expect(meant()).rejects.toMatchObject({ code: "unknown_goal", hint: expect.stringContaining("goal use") });
  await useGoal(second, {});
  expect(await meant()).toBe("a");
});

test("neither an agent nor a dry run changes the goal in use", async () => {
  const { second, meant } = await twoGoals();
  await expect(useGoal(second.with({ actor: { id: "bot" } }), {})).rejects.toMatchObject({ code: "forbidden" });
  await useGoal(second.with({ dryRun: true }), {});
  expect(await meant()).toBe("g");
});

test("a new goal takes the checks of the goal in use, except those that it is given", async () => {
  const { user } = await openKernel();
  const checks = { validate: "make test", validate_timeout_seconds: 60, protect: ["ci/**"], guard: "flag" as const };
  await setGoal(user, { ...checks, final_check: "make release" });
  // Its files are gone, which must not stop a goal from being added.
  await user.write((board) => board.emit([{ type: "goal_changed", changes: { check_paths: ["golden/**"] } }]));
  const [docs, loose] = [user.with({ goalId: "h" }), user.with({ goalId: "i" })];
  expect(await addGoal(docs, {})).toMatchObject({ inherited_from: "g", inherited: checks, goal_in_use: "g" });
  expect(await docs.read(goalView)).toMatchObject({ ...checks, check_paths: ["golden/**"], final_check: undefined });
  expect(await addGoal(loose, { validate: "", protect: [""] })).toMatchObject({ validate: null });
  expect(await loose.read(goalView)).toMatchObject({ validate: undefined, protect: [], guard: "flag" });
});

test("a second connect says what is in use, and printed commands name a goal that is not", async () => {
  const box = await project({ validate: "true" });
  const { stdout } = await box.run(["connect", "--goal-id", "docs"]);
  expect(stdout).toMatch(/Taken from the goal g:\n {2}validate +true[\s\S]*still mean the goal g.*goal use docs/);
  await box.loopx("gate", "add", "Ship?", "--goal-id", "docs");
  expect((await box.loopx("status", "--goal-id", "docs")).gates[0].command).toBe("loopx gate approve 1 --goal-id docs");
  await box.loopx("goal", "use", "docs");
  expect(await box.loopx("connect", "--validate", "false")).toMatchObject({ goal_id: "docs", validate: "false" });
  expect((await box.run(["goal", "add", "site", "--validate", ""])).stdout).toContain("unchecked");
});
