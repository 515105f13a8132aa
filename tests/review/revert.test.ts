import { expect, test } from "vitest";
import { setPaused } from "../../src/control/project/goals.js";
import { quotaStatus, setQuota } from "../../src/control/quota/budget.js";
import { BRANCH, scriptLane, shellLanes } from "../support/lanes.js";
import { eventually } from "../support/sandbox.js";
import { morning } from "./morning.js";

test("a revert is a validated commit that needs no slot and no running goal, and names what depends on the todo", async () => {
  const { box, user, add, land, revert, todo, files, unmerged } = await morning({ validate: "ls > $HOME/validated" });
  await land("echo a > a; seq 20 > text", { validate: "test -e a" });
  await land("echo b > b", { after: ["1"] });
  await add("echo c > c", { after: ["2"] });
  await add("echo d > d", { after: ["1"] });
  await setQuota(user, { slots: 2 });
  await setPaused(user, true);

  const result = await revert(1, { note: "Not wanted" });
  expect(result).toMatchObject({ commit: box.git("rev-parse", BRANCH), dependents: ["todo_2", "todo_3", "todo_4"] });
  expect([files(BRANCH), box.read(`${box.home}/validated`)]).toEqual([["b"], "README.md\nb\nloopx.toml\n"]);
  expect(await todo(1)).toMatchObject({ status: "cancelled", reverted: true, notes: [{ text: "Not wanted" }] });
  expect([(await todo(3)).status, (await todo(4)).status, await unmerged()]).toEqual(["open", "blocked", ["todo_2"]]);
  expect((await quotaStatus(user)).quota.spent_slots).toBe(2);
  await expect(revert(1)).rejects.toMatchObject({ code: "already_reverted" });
});

test("with retry the todo is done again before what waits for it, and is then no longer reverted", async () => {
  const { add, land, work, merge, revert, todo, files, unmerged } = await morning();
  await land("echo a > a");
  await merge({ squash: true });
  await add("cp a b", { after: ["1"], priority: "P0" });
  await revert(1, { retry: true });
  expect([await todo(1), await todo(2)]).toMatchObject([
    { status: "open", reverted: true },
    { waiting_on: ["todo_1"] },
  ]);
  await work();
  await work();
  await merge();
  expect([await todo(1), files(), await unmerged()]).toMatchObject([
    { status: "done", reverted: false },
    ["a", "b"],
    [],
  ]);
});

test.for([
  ["revert_conflict", "echo changed > a", "true"],
  ["revert_failed", "echo b > b", "test ! -e b || test -e a"],
])("%s changes nothing, and a lane can then do it", async ([code, later, validate]) => {
  const options = { team: shellLanes() + scriptLane(), scripts: { bot: "rm -f a b" }, validate };
  const { box, land, work, merge, revert, todo, files } = await morning(options);
  await land("echo a > a");
  await land(later);
  const tip = box.git("rev-parse", BRANCH);
  await expect(revert(1)).rejects.toMatchObject({
    code,
    hint: expect.stringContaining("loopx todo revert 1 --by-lane"),
  });
  expect([box.git("rev-parse", BRANCH), await todo(1)]).toMatchObject([tip, { status: "done", reverted: false }]);
  expect(await work()).toMatchObject({ todo_id: null });

  expect(await revert(1, { byLane: true })).toMatchObject({ revert_todo_id: "todo_3", reverted: false });
  await work("bot");
  await expect(merge({ only: ["1"] })).rejects.toMatchObject({ code: "not_landed" });
  expect([files(BRANCH), await todo(1)]).toMatchObject([[], { status: "cancelled", reverted: true }]);
});

test("an unknown or unlanded todo, and an agent, are refused", async () => {
  const { user, add, land, revert } = await morning();
  await land("true");
  await land("echo a > a", { land: "off" });
  await add("echo b > b");
  for (const id of [1, 2, 3]) await expect(revert(id)).rejects.toMatchObject({ code: "not_landed" });
  await expect(revert(9)).rejects.toMatchObject({ code: "unknown_todo" });
  const { revertTodo } = await import("../../src/review/revert.js");
  await expect(revertTodo(user.with({ actor: { id: "bot" } }), "1")).rejects.toMatchObject({ code: "forbidden" });
});

test("reverts made with git are recognised: on the base, of a merge, on the integration branch, and of a revert", async () => {
  const { box, commit, land, work, merge, todo, unmerged } = await morning();
  const states = async () => {
    await unmerged();
    return Promise.all([1, 2, 3].map(async (id) => (await todo(id)).reverted));
  };
  await land("echo a > a");
  await merge();
  await land("echo b > b");
  commit({ mine: "m\n" });
  await merge();
  await land("echo c > c");

  box.git("revert", "--no-edit", "-m", "1", "HEAD");
  expect(await states()).toEqual([false, true, false]);
  box.git("revert", "--no-edit", (await todo(1)).commit);
  await work();
  expect(await todo(1)).toMatchObject({ status: "cancelled", reverted: true });
  box.git("revert", "--no-edit", "HEAD");
  box.git("switch", BRANCH);
  box.git("rm", "c");
  box.commit("Not this");
  box.git("switch", "main");
  expect([await states(), (await todo(1)).status, await unmerged()]).toEqual([[false, true, true], "done", []]);
});

test("work that the user has undone in a commit of their own needs no second one", async () => {
  const { box, land, merge, revert } = await morning();
  await land("echo a > a");
  await merge();
  box.git("rm", "a");
  box.commit("Tidy up");
  expect(await revert(1)).toMatchObject({ commit: null, reverted: true, status: "cancelled" });
  expect(box.git("rev-parse", BRANCH)).toBe(box.git("rev-parse", "main"));
});

test("the command takes its place in a running team's queue, and Ctrl-C leaves nothing behind", async () => {
  const validate = "if [ -e $HOME/hang ]; then touch $HOME/hanging; sleep 100; fi";
  const { box, add, land, files, todo } = await morning({ team: shellLanes(2), validate });
  await land("echo a > a");
  box.write(`${box.home}/hang`, "");
  const child = box.start(["todo", "revert", "1"]);
  await eventually(() => box.read(`${box.home}/hanging`));
  child.kill("SIGINT");
  await eventually(() => expect(child.exitCode).toBe(1));
  await box.exec(["rm", `${box.home}/hang`]);

  for (const name of "bcd") await add(`echo ${name} > ${name}`);
  await box.loopx("up", "-d");
  await eventually(async () => expect((await todo(2)).status).toBe("done"));
  expect(await todo(1)).toMatchObject({ status: "done" });
  expect(await box.loopx("todo", "revert", "1")).toMatchObject({ commit: expect.any(String), dependents: [] });
  await eventually(() => expect(files(BRANCH)).toEqual(["b", "c", "d"]));
});

test("a revert that is reset away, on either branch, leaves the todo done and frees what it blocked", async () => {
  const { box, add, land, merge, revert, todo, unmerged } = await morning();
  await land("echo a > a");
  await add("cp a b", { after: ["1"] });
  await revert(1);
  box.git("branch", "-f", BRANCH, `${BRANCH}^`);
  expect([await unmerged(), await todo(1), await todo(2)]).toMatchObject([
    ["todo_1"],
    { status: "done" },
    { status: "open" },
  ]);
  await merge();
  box.git("revert", "--no-edit", "HEAD");
  await unmerged();
  expect((await todo(1)).reverted).toBe(true);
  box.git("reset", "--hard", "HEAD^");
  await unmerged();
  expect(await todo(1)).toMatchObject({ status: "done", reverted: false });
});

test("merging only the second version of a todo does not leave the first one's revert to be merged", async () => {
  const { land, work, merge, revert, files } = await morning();
  await land("seq 20 > a");
  await land("echo b > b");
  await revert(1, { retry: true });
  await work();
  await merge({ only: ["1"] });
  await merge();
  expect(files()).toEqual(["a", "b"]);
});
