import { join } from "node:path";
import { expect, test } from "vitest";
import { guarded } from "../support/guarded.js";
import { BRANCH, filesAt, latch, project, runOnce, scriptLane, shellLanes } from "../support/lanes.js";

const TOKEN = `ghp_${"aB3dE6gH9j".repeat(3)}aB3dE6`;
const SUM = 'printf "function sum(a, b) {\\n  return a - b;\\n}\\n" > src/sum.js';
const report = (account: string, more = "") => `loopx todo complete --evidence "${account}" ${more}`;

test("comments on landed work become one follow-up, whose agent gets their lines, the diff and the account", async () => {
  const { box, attempt, act, turn } = await guarded({ files: { "src/old.js": "gone\n" } });
  await attempt("Add sum", `${SUM}; rm src/old.js; ${report("I did not try negative numbers.")}`);
  const before = await box.loopx("events");
  for (const [args, error_code, error] of [
    [["9", "Fix"], "unknown_todo", "The goal g has no todo #9."],
    [["1", "Fix", "--at", "README.md:1"], "not_in_diff", "README.md is not in the diff of #1."],
    [["1", "Fix", "--at", "src/sum.js:2-4"], "not_in_diff", "src/sum.js:2-4 is not in the diff of #1."],
    [["1", "Fix", "--at", "src/sum.js:abc"], "not_in_diff", "src/sum.js:abc is not in the diff of #1."],
    [["1", "Fix", "--at", "src/sum.js:0"], "bad_place", '"src/sum.js:0" names no lines of a file.'],
    [["1", "Fix", "--agent-id", "bot"], "forbidden", "An agent cannot add a follow-up."],
  ] as const)
    expect(await box.json(["todo", "follow-up", ...args])).toMatchObject({ error_code, error });
  expect(await box.loopx("events")).toEqual(before);

  await box.json(["todo", "comment", "1", "This subtracts", "--at", "./sum.js:2"], { cwd: join(box.project, "src") });
  await box.loopx("todo", "comment", "1", "Never mind");
  await box.loopx("todo", "comment", "1", "Keep this", "--at", "src/old.js:1");
  expect((await box.loopx("todo", "comment", "1", "--drop", "2")).comments).toMatchObject([
    { number: 1, file: "src/sum.js", line: 2 },
    { number: 2, file: "src/old.js", side: "old" },
  ]);
  expect(await box.loopx("todo", "comment", "1", "--send")).toMatchObject({ as: "follow_up", todo_id: "todo_2" });
  expect((await box.loopx("todo", "comment")).comments).toEqual([]);

  act("sed -i s/-/+/ src/sum.js");
  await turn();
  const prompt = box.read(join(box.home, "prompt"));
  expect(prompt).toContain("Comment 1, on src/sum.js:2\n```\n  1 +function sum(a, b) {\n> 2 +  return a - b;\n");
  expect(prompt).toContain("> 1 -gone\n```\nKeep this");
  expect(prompt).toContain("I did not try negative numbers.");
  expect(prompt).toContain("+++ b/src/sum.js");
  expect(prompt).not.toContain("Never mind");
  expect(box.git("show", `${BRANCH}:src/sum.js`)).toContain("a + b");

  const followUp = async (...args: string[]) => (await box.loopx("todo", "follow-up", ...args)).todo_id;
  const ids = [
    await followUp("1", "Why?", "--at", "src/sum.js:1"),
    await followUp("1", "Why?", "--at", "src/sum.js:2"),
    await followUp("2", "Why?", "--at", "src/sum.js:2"),
    (await box.loopx("todo", "add", "Why?")).todo_id,
    await followUp("1", "Why?", "--at", "src/sum.js:1"),
  ];
  expect(ids).toEqual(["todo_3", "todo_4", "todo_5", "todo_6", "todo_3"]);
  expect(await box.json(["todo", "follow-up", "6", "More"])).toMatchObject({ error_code: "not_landed" });
});

test("comments on work in review send it back, however often, with its account and diff", async () => {
  const { box, attempt, act, turn, gates } = await guarded({ files: { "src/a": "" } });
  await box.loopx("goal", "set", "--review", "reviewer");
  await attempt("Add sum", `${SUM}; ${report("It adds.")}`, { keep: true });
  for (const review of ["2", "3"]) {
    const sent = await box.loopx("todo", "comment", review, `Wrong, says ${review}`, "--at", "src/sum.js:2", "--send");
    expect(sent).toMatchObject({ as: "changes_requested", todo_id: "todo_1", waiting_on: [] });
    expect(await box.todo(review)).toMatchObject({ status: "done" });
    act(`echo // >> src/sum.js; ${report("It adds.")}`);
    await turn();
    expect(box.read(join(box.home, "prompt"))).toMatch(
      new RegExp(`account: It adds.[^]*> 2 \\+  return a - b;[^]*Wrong, says ${review}[^]*\\+\\+\\+ b/src/sum.js`),
    );
  }
  expect(await gates()).toEqual([]);
});

test("comments on work that the guard holds close its gate, and show no line of a file with a secret", async () => {
  const { box, attempt, act, turn, gates } = await guarded({});
  const write = `printf 'beside-the-secret\\nkey = "${TOKEN}"\\n' > config.py`;
  await attempt("Configure", `${write}; ${report("Done.", '--changes-checks "It is a test key"')}`, { keep: true });
  expect(await gates()).toHaveLength(1);
  const sent = await box.loopx("todo", "comment", "1", "Take it out", "--at", "config.py:2", "--send");
  expect([sent.as, await gates()]).toEqual(["changes_requested", []]);
  act("echo 'key = None' > config.py");
  await turn();
  const prompt = box.read(join(box.home, "prompt"));
  expect(prompt).toContain("on config.py:2\nTake it out");
  expect(prompt + JSON.stringify(await box.loopx("events"))).not.toMatch(/beside-the-secret|ghp_/);
  expect(await box.todo(1)).toMatchObject({ status: "done" });
});

test("comments that a running turn never reads become a follow-up, and none is cut", async () => {
  const { box, act, turn } = await guarded({ files: { "src/a": "" } });
  const pause = latch(box, "edited");
  act(`${SUM}; ${pause.wait}`);
  await box.loopx("todo", "add", "Add sum");
  const running = turn();
  await pause.reached();
  const long = `${"line\n".repeat(3000)}The end`;
  await box.loopx("todo", "comment", "1", long, "--at", "src/sum.js:2");
  expect(await box.loopx("todo", "comment", "1", long, "--send")).toMatchObject({ as: "message", lane_id: "bot" });
  pause.open();
  await running;
  const { detail, parent } = await box.todo(2);
  expect([parent, detail.split(long).length - 1]).toEqual(["todo_1", 2]);
  expect(detail).toContain("> 2 +  return a - b;");
});

test("comments retry a blocked todo from its saved work, and stay gathered if they cannot be sent", async () => {
  const { box, attempt, act, turn } = await guarded({ files: { "src/a": "" }, validate: "! grep -rq ' - ' src" });
  await box.loopx("goal", "set", "--max-attempts", "1");
  expect(await attempt("Add sum", SUM, { keep: true })).toMatchObject({ status: "blocked" });
  await box.loopx("todo", "comment", "1", "Use plus", "--at", "src/sum.js:2");
  await box.loopx("todo", "cancel", "1");
  expect(await box.json(["todo", "comment", "1", "--send"])).toMatchObject({ error_code: "not_landed" });
  await box.loopx("todo", "retry", "1");
  await box.loopx("todo", "update", "1", "--status", "blocked");
  expect(await box.loopx("todo", "comment", "1", "--send")).toMatchObject({ as: "changes_requested", count: 1 });
  act("sed -i s/-/+/ src/sum.js");
  await turn();
  expect(box.read(join(box.home, "prompt"))).toContain("Use plus");
  expect(box.git("show", `${BRANCH}:src/sum.js`)).toContain("a + b");
});

test("a follow-up to work on its own branch starts from that work, and stays off the integration branch", async () => {
  const team = shellLanes() + scriptLane();
  const box = await project({ team, scripts: { bot: "echo b > b" } });
  await box.loopx("todo", "add", "Write a", "--run", "echo a > a", "--land", "off");
  await runOnce(box);
  await box.loopx("todo", "follow-up", "1", "Add b", "--at", "a:1");
  await runOnce(box, "bot");
  expect(filesAt(box, "loopx-pr/g/todo_2")).toEqual(expect.arrayContaining(["a", "b"]));
  expect(box.git("branch", "--contains", "loopx-pr/g/todo_2", "--format=%(refname:short)")).toBe("loopx-pr/g/todo_2");
});
