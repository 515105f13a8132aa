import { expect, test } from "vitest";
import { shouldRun } from "../../../src/control/claims/should-run.js";
import { editCriterion, removeCriterion } from "../../../src/control/criteria/edit.js";
import { CRITERIA } from "../../../src/control/criteria/records.js";
import { giveVerdict } from "../../../src/control/criteria/verdict.js";
import { answerGate } from "../../../src/control/gates/gates.js";
import { addTodo } from "../../../src/control/todos/add.js";
import { cancelTodo } from "../../../src/control/todos/edit.js";
import { status } from "../../../src/control/views/status.js";
import { goal } from "./goal.js";

const RUN_ONE = "Run the criteria's 1 command: done";

test("a failed command becomes a todo with its output, and the next round meets it", async () => {
  const g = await goal({ build: 'case "$LOOPX_TODO_TEXT" in Meet*) touch b ;; *) touch a ;; esac' });
  await g.criterion("a is there", "test -f a");
  await g.criterion("b is there", 'test -f b || { echo "no b on $PORT"; exit 4; }');
  await g.criterion("It has a README", "test -f README.md");
  await addTodo(g.user, { text: "Build", criteria: ["C1", "2"] });

  const round = "Run the criteria's 3 commands: done";
  expect(await g.drain()).toEqual(["Build: done", round, "Meet C2: b is there: done", round]);
  expect(g.prompt("todo_3")).toMatch(/exited with 4:\nno b on \d{5}/);
  expect((await g.todo(3)).criteria).toEqual(["criterion_2"]);
  expect((await g.criteria()).map(({ state, passed_before }) => [state, passed_before])).toEqual([
    ["met", false],
    ["met", false],
    ["met", true],
  ]);
  expect((await g.criteria())[0].commit).toBe(g.box.git("rev-parse", "loopx/g"));
  expect(await status(g.user)).toMatchObject({
    criteria: { met: 3, total: 3 },
    counts: { work_done: 2 },
    quota: { spent_slots: 2 },
  });
});

test("a file that git ignores meets nothing, and two rounds with nothing new stop and ask", async () => {
  const g = await goal({ build: 'touch out; echo "$LOOPX_TODO_ID" >> log', files: { ".gitignore": "out\n" } });
  await g.criterion("out is there", "test -f out");
  await addTodo(g.user, { text: "Build" });
  const fix = "Meet C1: out is there: done";
  expect(await g.drain()).toEqual(["Build: done", RUN_ONE, fix, RUN_ONE]);
  const [gate] = await g.gates();
  expect(gate.text).toBe("Criteria: 0 of 1 met, and 2 rounds have met nothing new. Try again?");
  expect(gate.detail).toContain("C1 out is there\n  The command exited with 1.");

  await answerGate(g.user, gate.gate_id, { outcome: "approved", note: "Stop ignoring it" });
  expect(await g.drain()).toEqual([fix, RUN_ONE, fix, RUN_ONE]);
  expect(g.prompt("todo_6")).toContain("A person says: Stop ignoring it");

  await answerGate(g.user, (await g.gates())[0].gate_id, { outcome: "rejected" });
  g.commit({ mine: "" });
  expect(await g.drain()).toEqual([RUN_ONE]);
  expect(await g.gates()).toEqual([]);
});

test.each([
  ["removing it", (user) => removeCriterion(user, "C1"), []],
  ["a person's pass", (user) => giveVerdict(user, { id: "C1", met: true, evidence: "Fine" }), ["met"]],
  ["correcting its command", (user) => editCriterion(user, "C1", { check: "test -f log" }), ["met"]],
])("%s settles a hopeless criterion, and its gate goes", async (_, settle, states) => {
  const g = await goal({ build: 'echo "$LOOPX_TODO_ID" >> log' });
  await g.criterion("It cannot be", "false");
  await g.drain();
  expect(await g.gates()).toHaveLength(1);
  await settle(g.user);
  expect(await g.gates()).toEqual([]);
  await g.drain();
  expect(await g.states()).toEqual(states);
});

test("a revert or later work that breaks a met criterion is found", async () => {
  const g = await goal({ build: 'case "$LOOPX_TODO_TEXT" in Tidy) rm a ;; *) touch a ;; esac' });
  await g.criterion("a is there", "test -f a");
  await addTodo(g.user, { text: "Build" });
  await g.drain();
  const { todo_id } = await addTodo(g.user, { text: "Tidy" });
  await g.work("bot");
  expect(await g.criteria()).toMatchObject([{ state: "met", outdated: true }]);
  expect((await g.box.run(["status"])).stdout).toContain("1 of 1 met · 1 to be judged again");
  expect((await g.box.run(["merge", "--dry-run"])).stdout).toContain("(not judged since the work changed)");
  expect(await g.drain()).toEqual([RUN_ONE, "Meet C1: a is there: done", RUN_ONE]);
  expect(todo_id).toBe("todo_3");
  expect(g.prompt("todo_5")).toContain("not met any more");

  await g.revert(5);
  await g.work("bot");
  expect(await g.states()).toEqual(["failed"]);
});

test("a todo for a criterion that a person cancels is not added again", async () => {
  const g = await goal();
  await g.criterion("It cannot be", "false");
  await g.work("bot");
  const { todo_id } = await giveVerdict(g.user, { id: "1", met: false, evidence: "It crashes" });
  await cancelTodo(g.user, todo_id);
  expect(await g.drain()).toEqual([]);
});

test.each([
  ["approved", "test -f README.md", ["met"]],
  ["rejected", null, ["open"]],
] as const)("with no sandbox, an agent's command waits for a person: %s", async (outcome, check, states) => {
  const g = await goal();
  const criterion = { id: "criterion_1", text: "It is there", check: "test -f README.md", proposed: true };
  await g.user.write((board) => CRITERIA.put(board, criterion.id, criterion));
  expect(await g.drain()).toEqual([]);
  const [gate] = await g.gates();
  expect(gate.detail).toContain("$ test -f README.md");
  await answerGate(g.user, gate.gate_id, { outcome });
  await g.work("bot");
  expect(await g.criteria()).toMatchObject([{ check, proposed: false }]);
  expect(await g.states()).toEqual(states);
});

test("should-run does not tell a script to stop while acceptance is due", async () => {
  const g = await goal();
  const script = g.user.with({ actor: { id: "cron" } });
  expect(await shouldRun(script)).toMatchObject({ should_run: false, state: "done" });
  await g.criterion("It is there", "true");
  expect(await shouldRun(script)).toMatchObject({ should_run: true, selected_todo: { needs_worktree: true } });
  await g.work("cron");
  expect(await shouldRun(script)).toMatchObject({ should_run: false, state: "done" });
});

test("bad input changes nothing", async () => {
  const g = await goal();
  const agent = g.user.with({ actor: { id: "bot" } });
  await g.criterion("It works", "true");
  await expect(g.criterion("  ")).rejects.toMatchObject({ code: "empty_text" });
  await expect(g.criterion("It works", "false")).rejects.toMatchObject({ code: "criterion_exists" });
  expect(await g.criterion("It  works")).toMatchObject({ criterion_id: "criterion_1", added: false });
  await expect(addTodo(g.user, { text: "x", criteria: ["C2"] })).rejects.toMatchObject({ code: "unknown_criterion" });
  for (const change of [
    () => removeCriterion(agent, "1"),
    () => editCriterion(agent, "1", { check: "" }),
    () => giveVerdict(agent, { id: "1", met: true, evidence: "Trust me" }),
  ])
    await expect(change()).rejects.toMatchObject({ code: "forbidden" });
  expect(await g.criteria()).toMatchObject([{ check: "true", state: "open" }]);
  expect(await g.todos()).toEqual([]);
});

test.each([
  ["its script", "sh examples/quoted.sh", "echo 'exit 0' > examples/quoted.sh", "examples/quoted.sh"],
  ["its make target", "make try", "printf 'try:\\n\\ttrue\\n' > Makefile", "Makefile (try)"],
  ["only the product", "sh examples/quoted.sh | grep -q yes", "echo 'echo yes' > examples/quoted.sh", undefined],
])("work that meets a command by changing %s", async (_, check, build, name) => {
  const g = await goal({ build, files: { "examples/quoted.sh": "exit 1\n", Makefile: "try:\n\tfalse\n" } });
  await g.criterion("It quotes", check);
  await addTodo(g.user, { text: "Build" });
  await g.drain();
  expect(await g.criteria()).toMatchObject([{ state: "met", changed_scripts: name ? [name] : [] }]);
  expect((await g.todo(1)).flags.map(({ detail }) => detail)).toEqual(
    name ? [`it changes ${name}, which the command of C1 runs`] : [],
  );
});

test("removing a criterion takes its todo with it", async () => {
  const g = await goal();
  await g.criterion("It looks right");
  await giveVerdict(g.user, { id: "1", met: false, evidence: "It is crooked" });
  await removeCriterion(g.user, "1");
  expect((await g.todo(1)).status).toBe("cancelled");
});

test("a command runs as it was typed, whatever paths it holds", async () => {
  const g = await goal();
  const check = `test "$(printf %s /Users/bob/a '${g.box.home}/b' | cut -c 1,13)" = //`;
  await g.criterion("Paths stay whole", check);
  expect(await g.criterion("Paths stay whole", check)).toMatchObject({ added: false });
  await g.work("bot");
  expect(await g.criteria()).toMatchObject([{ check, state: "met" }]);
});
