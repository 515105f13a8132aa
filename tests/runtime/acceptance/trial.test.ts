import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { renewVerdicts } from "../../../src/control/criteria/rounds.js";
import { giveVerdict } from "../../../src/control/criteria/verdict.js";
import { answerGate } from "../../../src/control/gates/gates.js";
import { addTodo } from "../../../src/control/todos/add.js";
import { cancelTodo } from "../../../src/control/todos/edit.js";
import { scriptLane, shellLanes, untilDone } from "../../support/lanes.js";
import { goal } from "./goal.js";

const TRY_ONE = "Try the product against 1 criterion";
const verdict = (id: string, test: string) =>
  `if ${test}; then loopx criterion verdict ${id} --pass --evidence "saw it on $PORT"; else loopx criterion verdict ${id} --fail --evidence "ran it, and got nothing"; fi`;

test("the tester has a clean checkout and no builder's account, and what it fails is built and tried again", async () => {
  const g = await goal({
    files: { ".gitignore": "ignored\n" },
    build: `case "$LOOPX_TODO_TEXT" in Meet*) touch real ;; *) touch ignored a ;; esac; loopx todo complete --evidence "All perfect"`,
    tester: verdict("C1", "test -f ignored -o -f real"),
  });
  await g.criterion("It greets");
  await addTodo(g.user, { text: "Build" });
  const tried = `${TRY_ONE}: done`;
  expect(await g.drain()).toEqual(["Build: done", tried, "Meet C1: It greets: done", tried]);
  expect(g.prompt("todo_2")).toContain("- C1: It greets");
  expect(g.prompt("todo_3")).toContain("ran it, and got nothing");
  expect(g.prompt("todo_4")).toContain("Try this again too: ran it, and got nothing");
  expect(g.prompt("todo_4")).not.toContain("All perfect");
  expect(await g.criteria()).toMatchObject([
    { state: "met", judged_by: "bot", evidence: expect.stringMatching(/^saw it on \d{5}$/) },
  ]);
  expect(readdirSync(`${g.box.project}.lanes/g`).filter((name) => name.includes("acceptance"))).toEqual([]);

  g.commit({ mine: "" });
  expect(await g.drain()).toEqual([]);
  expect(await g.criteria()).toMatchObject([{ behind: true, outdated: false }]);
  await g.user.write(renewVerdicts);
  expect(await g.drain()).toEqual([tried]);
});

test("work that the user takes off the branch outdates the verdicts, and a monitor's quiet look does not", async () => {
  const g = await goal({ build: 'test "$LOOPX_TODO_TEXT" = Watch || touch a', tester: verdict("C1", "test -f a") });
  await g.criterion("It greets");
  await addTodo(g.user, { text: "Build" });
  await g.drain();
  await addTodo(g.user, { text: "Watch", cadence_seconds: 3600, criteria: ["C1"] });
  expect(await g.drain()).toEqual(["Watch: done"]);
  g.box.git("branch", "-f", "loopx/g", "main");
  await g.work("bot");
  expect(await g.states()).toEqual(["failed"]);
});

test("a tester that has judged all and then asks a question is not paid again", async () => {
  const g = await goal({ tester: `${verdict("C1", "true")}; loopx gate add "Is blue right?"` });
  await g.criterion("It greets");
  await g.drain();
  await answerGate(g.user, (await g.gates())[0].gate_id, { outcome: "approved" });
  expect(await g.drain()).toEqual([]);
  expect(await g.states()).toEqual(["met"]);
});

test("in a shared folder, a tester's edit to a committed file voids its pass", async () => {
  const g = await goal({
    team: scriptLane("bot", 'workspace = "shared"'),
    files: { "a.txt": "" },
    tester: `echo x > a.txt; ${verdict("C1", "true")}`,
  });
  await g.criterion("It greets");
  expect(await g.work("bot")).toMatchObject({ ending: "failed", reason: expect.stringContaining("a.txt") });
});

test.each([
  ["adds code", "touch greet.js", "greet.js"],
  ["adds a page", "touch index.html", "index.html"],
  ["edits a file", "echo more >> README.md", "README.md"],
  ["commits an edit", "echo more >> README.md; git -c user.name=t -c user.email=t@t commit -qam x", "README.md"],
])("a tester that %s passes nothing, and lands nothing", async (_, edit, path) => {
  const g = await goal({ tester: `${edit}; ${verdict("C1", "true")}; ${verdict("C2", "false")}` });
  await g.criterion("It greets");
  await g.criterion("It waves");
  expect(await g.work("bot")).toMatchObject({ ending: "failed", reason: expect.stringContaining(path) });
  expect(await g.states()).toEqual(["open", "failed"]);
  expect(g.box.git("diff", "main", "loopx/g")).toBe("");
});

test("files that using the product leaves are named, and do not count against the verdict", async () => {
  const g = await goal({ files: { "db.json": "[]" }, tester: `echo 1 > db.json; ${verdict("C1", "true")}` });
  await g.criterion("It saves");
  await g.drain();
  expect(await g.criteria()).toMatchObject([{ state: "met", evidence: expect.stringContaining("changed: db.json") }]);
});

test("a tester cannot report in place of verdicts or overrule a command, and a retry judges only the rest", async () => {
  const refused = (command: string) => `loopx ${command} 2>> "$HOME/refused.md"`;
  const g = await goal({
    tester: [
      refused("criterion verdict C3 --pass --evidence x"),
      refused("criterion remove C2"),
      refused("criterion verdict C1 --pass --evidence x"),
      refused("todo add Mend"),
      refused("todo complete --evidence x"),
      "true",
    ].join("; "),
  });
  await g.criterion("It greets");
  await g.criterion("It waves");
  await g.criterion("It cannot be", "false");
  await g.work("bot");
  expect(await g.work("bot")).toMatchObject({ ending: "failed", reason: "It gave no verdict on C2." });
  expect(g.prompt("refused")).toMatch(
    /decided by its command.*change an approved criterion.*adds no todos.*C2 must have a verdict/s,
  );
  expect(await g.states()).toEqual(["met", "open", "failed"]);
  await g.work("bot");
  expect(g.prompt("todo_2")).not.toContain("It greets");
});

test("a lane that wrote none of it is the tester, and work that comes first is waited for", async () => {
  const g = await goal({
    team: scriptLane() + scriptLane("other"),
    build: 'touch "$LOOPX_TODO_ID"',
    tester: verdict("C1", "test -f todo_3"),
  });
  await g.criterion("It greets");
  await addTodo(g.user, { text: "Build" });
  expect(await g.drain()).toEqual(["Build: done"]);
  await addTodo(g.user, { text: "More" });
  expect(await g.drain()).toEqual(["More: done"]);
  expect(await g.drain("other")).toEqual([`${TRY_ONE}: done`]);
  expect(await g.criteria()).toMatchObject([{ state: "met", judged_by: "other" }]);
});

test("--until-done exits 0 only when every criterion is met, and a person can judge what no lane can", async () => {
  const g = await goal({ team: shellLanes() });
  await g.add("touch a");
  await g.criterion("a is there", "test -f a");
  await g.criterion("It looks right");
  expect(await untilDone(g.box)).toMatchObject({
    code: 3,
    error_code: "criteria_unmet",
    criteria: [{ state: "met", passed_before: false }, { state: "open" }],
  });
  await giveVerdict(g.user, { id: "C2", met: true, evidence: "I looked" });
  const { code, stdout } = await g.box.run(["up", "--until-done"]);
  expect([code, stdout]).toEqual([0, expect.stringContaining("Criteria: 2 of 2 met")]);
});

test("in a shared folder, a command is tried before the work, and again by each --until-done", async () => {
  const g = await goal({ team: shellLanes(2, 'workspace = "shared"') });
  await g.add("touch a");
  await g.criterion("a is there", "test -f a");
  await g.criterion("It has a README", "test -f README.md");
  expect(await untilDone(g.box)).toMatchObject({
    code: 0,
    criteria: [{ passed_before: false }, { passed_before: true }],
  });
  g.box.git("rm", "-q", "README.md");
  expect(await untilDone(g.box)).toMatchObject({ code: 3, reason: "criteria_unmet" });
});

test("a tester that never judges is blocked, and cancelling it pays for no other and lets a failed command be fixed", async () => {
  const g = await goal();
  await g.criterion("It greets");
  await g.criterion("It cannot be", "false");
  await g.drain();
  expect((await g.todo(2)).waiting_reason).toContain("loopx criterion verdict");
  await cancelTodo(g.user, "2");
  await g.user.write(renewVerdicts);
  await g.work("bot");
  expect((await g.todo((await g.work("bot")).todo_id)).text).toBe("Meet C2: It cannot be");
});
