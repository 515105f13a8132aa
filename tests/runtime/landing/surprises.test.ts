import { expect, test } from "vitest";
import {
  BRANCH,
  filesAt,
  landed,
  latch,
  project,
  runOnce,
  scriptLane,
  shellLanes,
  untilDone,
} from "../../support/lanes.js";

test("--expect-fail does not let a red commit onto the integration branch", async () => {
  const box = await project({ validate: "test ! -f repro" });
  await box.loopx("todo", "add", "Reproduce", "--run", "touch repro", "--expect-fail", "test ! -f repro");
  expect((await runOnce(box)).status).toBe("failed");
  expect(landed(box)).toEqual([]);
});

test("a repository that an agent makes in its worktree lands as its files, and one that the validator makes does not", async () => {
  const box = await project({ validate: "git init -q scratch && touch scratch/junk" });
  const commit = "git add . && git -c user.name=n -c user.email=n@localhost commit -qm own";
  const nest = (name: string) => `git init -q ${name} && cd ${name} && touch file`;
  await box.loopx("todo", "add", "With no commit", "--run", nest("fresh"));
  await box.loopx("todo", "add", "Staged", "--run", `(${nest("cloned")} && ${commit}) && git add -A`);
  for (const _ of [1, 2]) expect((await runOnce(box)).status).toBe("committed");
  expect(filesAt(box)).toEqual(["README.md", "cloned/file", "fresh/file", "loopx.toml"]);
});

test("a merge may bring the user's changes to protected paths, but not the agent's", async () => {
  const box = await project({
    team: shellLanes() + scriptLane(),
    files: { line: "old\n", "tests/old": "strict\n" },
    scripts: { bot: 'echo both > line; sh "$HOME/also"' },
  });
  await box.loopx("goal", "set", "--protect", "tests");
  await box.loopx("todo", "add", "Work", "--run", "echo lane > line");
  await runOnce(box);
  box.write("line", "user\n");
  box.write("tests/new", "strict\n");
  box.commit("The user's own");

  box.write(`${box.home}/also`, "echo lax > tests/old; rm tests/new");
  expect(await runOnce(box, "bot")).toMatchObject({ status: "failed", output_tail: "tests/new\ntests/old" });
  box.write(`${box.home}/also`, "echo strict | tee tests/old > tests/new");
  expect((await runOnce(box, "bot")).status).toBe("committed");
});

test("a question that is answered before the agent has left still ends the turn, and the answer reaches the next", async () => {
  const box = await project({ team: scriptLane() });
  const asked = latch(box, "asked");
  const ask = `touch half; loopx gate add "Which colour?"; ${asked.wait}`;
  box.script("bot", `if grep -q mauve "$LOOPX_PROMPT_FILE"; then touch whole; else ${ask}; fi`);
  await box.loopx("todo", "add", "Paint");
  const first = runOnce(box, "bot");
  await asked.reached();
  await box.loopx("gate", "approve", "2", "--note", "mauve");
  asked.open();
  expect(await first).toMatchObject({ status: "stopped", ending: "asked" });
  expect((await runOnce(box, "bot")).status).toBe("committed");
  expect(filesAt(box)).toEqual(["README.md", "half", "loopx.toml", "whole"]);
});

test("a new validator that the tip fails opens the gate, and uses no attempt", async () => {
  const box = await project({ validate: "true" });
  await box.loopx("todo", "add", "First", "--run", "touch first");
  await box.loopx("todo", "add", "Second", "--run", "touch second");
  await runOnce(box);
  await box.loopx("goal", "set", "--validate", "false");
  expect((await runOnce(box)).status).toBe("stopped");
  expect(await box.todo(2)).toMatchObject({ attempts: 0 });
  expect((await box.loopx("gate", "list")).gates).toHaveLength(1);
});

test("a model is not blamed for a red commit that a person put on the integration branch", async () => {
  const scripts = { bot: 'touch "$LOOPX_TODO_ID"' };
  const box = await project({ team: scriptLane(), validate: "test ! -f broken", scripts });
  for (const text of ["First", "Second"]) await box.loopx("todo", "add", text);
  await runOnce(box, "bot");
  box.git("switch", "-q", BRANCH);
  box.write("broken", "");
  box.commit("By hand");
  box.git("switch", "-q", "main");
  expect((await runOnce(box, "bot")).status).toBe("stopped");
  expect(await box.todo(2)).toMatchObject({ attempts: 0 });
});

test("an integration branch that was deleted unmerged starts again from the base, and its work stays on a ref", async () => {
  const box = await project();
  await box.loopx("todo", "add", "First", "--run", "touch first");
  await box.loopx("todo", "add", "Second", "--run", "touch second");
  const { commit } = await runOnce(box);
  box.git("branch", "-D", BRANCH);
  await runOnce(box);
  expect(landed(box)).toEqual(["Second"]);
  expect(box.git("for-each-ref", "--format=%(objectname)", "refs/loopx/saved/")).toBe(commit);
});

test("a todo whose worktree is deleted under it is not done, and the next turn has a new one", async () => {
  const box = await project();
  const once = 'test -e "$HOME/gone" || { touch "$HOME/gone"; rm -rf "$PWD"; }';
  await box.loopx("todo", "add", "Work", "--run", `touch work; ${once}`);
  expect((await runOnce(box)).ending).toBe("setback");
  await runOnce(box);
  expect(landed(box)).toEqual(["Work"]);
});

test("a todo with its own --base sees its conflict with the integration branch on the retry", async () => {
  const bot = "if grep -q '<<<' line; then echo both > line; else echo mine > line; fi";
  const box = await project({ team: shellLanes() + scriptLane(), files: { line: "old\n" }, scripts: { bot } });
  box.git("switch", "-qc", "release");
  box.write("released", "");
  box.commit("Release");
  box.git("switch", "-q", "main");
  await box.loopx("todo", "add", "Work", "--run", "echo lane > line");
  await box.loopx("todo", "add", "Forward", "--base", "release");
  await runOnce(box);
  expect((await runOnce(box, "bot")).ending).toBe("setback");
  expect((await runOnce(box, "bot")).status).toBe("committed");
  expect([box.git("show", `${BRANCH}:line`), filesAt(box)]).toEqual(["both", expect.arrayContaining(["released"])]);
});

test("run-once stops when the base cannot be merged because the integration branch is checked out", async () => {
  const box = await project({ team: `land = "off"\n${shellLanes()}` });
  box.git("branch", BRANCH);
  box.write("theirs", "");
  box.commit("The user's own");
  box.git("switch", "-q", BRANCH);
  expect(await runOnce(box)).toMatchObject({ status: "stopped", reason: expect.stringContaining("checked out") });
}, 60_000);

test("up keeps the work of an integration branch that was deleted unmerged, and says so", async () => {
  const box = await project();
  await box.loopx("todo", "add", "First", "--run", "touch first");
  const { commit } = await runOnce(box);
  box.git("branch", "-D", BRANCH);
  const [note] = (await untilDone(box)).warnings;
  expect(box.git("rev-parse", note.split(" ").at(-1))).toBe(commit);
});

test("up says when the base branch is gone, and when the checkout is sparse", async () => {
  const box = await project({ validate: "true", files: { "a/a": "", "b/b": "" } });
  box.git("branch", "-m", "trunk");
  box.git("sparse-checkout", "set", "a");
  expect((await box.loopx("up", "--dry-run")).warnings).toEqual([
    expect.stringContaining("sparse"),
    expect.stringContaining("main is gone"),
  ]);
});

test("a new file lands beside those that were copied or set up, and they do not", async () => {
  const team = `copy = ["config", "data"]\nsetup = "mkdir -p made/empty node_modules/a; touch made/old node_modules/a/a"\n${shellLanes()}`;
  const box = await project({ team, validate: "test -d made/empty", files: { "config/base": "" } });
  for (const path of ["config/local", "data/db"]) box.write(path, "secret");
  await box.loopx("todo", "add", "Add", "--run", "touch config/new data/db-wal made/new node_modules/new; git add -Af");
  await runOnce(box);
  expect(filesAt(box)).toEqual(["README.md", "config/base", "config/new", "loopx.toml", "made/new"]);
});

test.for(["true", "git checkout -q --detach", "git checkout -q -"])(
  "what an agent commits to the integration branch before `%s` stays off it, and is kept",
  async (then) => {
    const box = await project({ validate: "test ! -e bad" });
    const stray = `git checkout -q ${BRANCH}; touch bad; git add -A; git commit -qm Bad; ${then}`;
    await box.loopx("todo", "add", "Stray", "--run", stray);
    await runOnce(box);
    expect(landed(box)).toEqual([]);
    expect(box.git("log", "--glob=refs/loopx/saved", "--format=%h", "--", "bad")).not.toBe("");
  },
);

test.for(["works", "is validated"])("a validator that is set while a todo %s judges that todo", async (phase) => {
  const box = await project();
  const pause = latch(box, "pause");
  await box.loopx("goal", "set", "--validate", phase === "works" ? "true" : pause.wait);
  await box.loopx("todo", "add", "Work", "--run", `touch bad; ${phase === "works" ? pause.wait : ""}`);
  const turn = runOnce(box);
  await pause.reached();
  await box.loopx("goal", "set", "--validate", "test ! -e bad");
  pause.open();
  expect((await turn).ending).toBe(phase === "works" ? "failed" : "stopped");
  expect(landed(box)).toEqual([]);
});

test("approved work does not land in a path that has been protected since", async () => {
  const box = await project();
  await box.loopx("goal", "set", "--review", "reviewer");
  await box.loopx("todo", "add", "Work", "--run", "touch guarded");
  await runOnce(box);
  await box.loopx("goal", "set", "--protect", "guarded");
  await box.loopx("todo", "review", "1", "--approve");
  expect(await runOnce(box)).toMatchObject({ status: "failed", output_tail: "guarded" });
});

test.for(["local", "cache/local"])("merge does not overwrite the ignored file %s", async (path) => {
  const box = await project({ files: { ".gitignore": "local\ncache/\n" } });
  box.write(path, "mine");
  await box.loopx("todo", "add", "Work", "--run", `: > .gitignore; mkdir cache; echo theirs > ${path}`);
  await runOnce(box);
  expect(await box.json(["merge"])).toMatchObject({ code: 1, error: expect.stringContaining(path) });
  expect(box.read(path)).toBe("mine");
});
