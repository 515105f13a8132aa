import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { expect, test } from "vitest";
import { filesAt, worktree } from "../../support/lanes.js";
import { script } from "../../support/mock-model.js";
import { withRealAgents } from "../../support/real-agents.js";
import { eventually, Sandbox } from "../../support/sandbox.js";
import { REPORT, teamOf } from "./teams.js";

const CHILD_PROCESS_TEST = `import assert from "node:assert";
import { execFileSync } from "node:child_process";
import test from "node:test";

test("a child process can use the dependency", () => {
  assert.equal(execFileSync(process.execPath, ["-p", 'require("shout")("hi")'], { encoding: "utf8" }), "HI\\n");
});
`;

/** The dependency is a tarball in the repository, so that npm ci needs no registry. */
function nodeRepository() {
  const manifest = { name: "app", scripts: { test: "node --test" }, dependencies: { shout: "file:shout-1.0.0.tgz" } };
  const box = new Sandbox({
    files: {
      "package.json": JSON.stringify(manifest),
      ".gitignore": "node_modules\n",
      "test/a.mjs": CHILD_PROCESS_TEST,
    },
  });
  Object.assign(box.env, {
    npm_config_offline: "true",
    npm_config_update_notifier: "false",
    npm_config_audit: "false",
  });
  box.write("../shout/package.json", '{"name": "shout", "version": "1.0.0"}');
  box.write("../shout/index.js", "module.exports = (text) => text.toUpperCase();");
  for (const args of [
    ["pack", "../shout"],
    ["install", "--package-lock-only"],
  ])
    execFileSync("npm", args, { cwd: box.project, env: box.env, stdio: "pipe" });
  box.commit("Add a dependency");
  return box;
}

test("with no edit to what connect wrote, Codex and Claude Code each run the tests and land a change", async () => {
  const box = nodeRepository();
  const model = await withRealAgents(box, "codex", "claude");
  await box.loopx("connect", "--goal-id", "app", "--objective", "Ship it");
  for (const agent of ["codex", "claude"]) {
    const detail = script(`write ${agent}.js // By ${agent}`, "run npm test", REPORT, "say It is done.");
    await box.loopx("todo", "add", `Add ${agent}.js`, "--assign", agent, "--detail", detail);
  }
  const before = box.git("status", "--porcelain");
  expect(await box.loopx("up", "--until-done")).toMatchObject({ reason: "done", counts: { done: 2 } });

  const status = await box.loopx("quota", "status");
  for (const [agent, provider] of [
    ["codex", "openai"],
    ["claude", "anthropic"],
  ]) {
    expect(box.git("show", `loopx/app:${agent}.js`)).toBe(`// By ${agent}`);
    const seen = model.requests.findLast((request) => request.provider === provider).results.join("\n");
    expect(seen).toMatch(/pass 1.*fail 0/s);
    const { stdout: log } = await box.run(["lane", "logs", agent]);
    expect(log).toMatch(new RegExp(`± ${agent}.js\n\\$ npm test\n.*● It is done.*✓ #\\d is done at`, "s"));
    expect(log).not.toMatch(/Denied|\{"/);
    expect(status.lanes[agent].tokens).toBe(model.reported(provider).tokens);
  }
  expect(status.quota).toMatchObject({ spent_slots: 2, turns: 2, tokens: model.reported().tokens, unpriced_turns: 1 });
  expect(status.lanes.codex.cost_usd).toBeNull();
  expect(status.lanes.claude.cost_usd).toBeGreaterThan(0);
  expect(status.models.map(({ model }) => model)).toEqual([
    expect.stringMatching(/^claude/),
    expect.stringMatching(/^gpt/),
  ]);
  expect(box.git("status", "--porcelain")).toBe(before);
  expect(box.processes()).toEqual([]);
});

test.for([
  ["codex", "codex-cli"],
  ["claude", "claude-code"],
])("turn run-once asks %s once more for its report, and charges each request once", async ([agent, adapter]) => {
  const { box, model, add } = await teamOf([agent], { validate: "test -f README.md" });
  await add("Add a file", ["write a.txt one", "say I forgot to report.", REPORT]);
  const result = await box.loopx("turn", "run-once", "--adapter", adapter, "--agent-id", "outsider");
  expect(result).toMatchObject({ status: "committed", todo_id: "todo_1", usage: model.reported() });
  expect(model.requests).toHaveLength(4);
  expect(await box.todo(1)).toMatchObject({ status: "done", evidence: "Did it, and checked it." });
});

test.for(["cancel", "crash"])("edits that are made after the reminder to report outlive a %s", async (how) => {
  const { box, add } = await teamOf(["claude"]);
  await add("Add files", ["write a.txt one", "say I forgot to report.", "write b.txt two", "fail hang"]);
  const runner = box.start(["turn", "run-once", "--agent-id", "claude"]);
  const exited = once(runner, "exit");
  await eventually(() => box.read(join(worktree(box, "claude"), "b.txt")));
  if (how === "crash") runner.kill("SIGKILL");
  else await box.loopx("todo", "cancel", "1");
  await exited;
  await box.loopx("down");
  expect(filesAt(box, (await box.todo(1)).saved_ref)).toEqual(expect.arrayContaining(["a.txt", "b.txt"]));
});

test("todo claim, codex-cli run and todo update make one validated turn", async () => {
  const { box, model, add } = await teamOf(["codex"], { validate: "test -f a.txt" });
  await add("Add a file", ["write a.txt one", "say I added it.", 'run loopx todo complete --evidence "I added it."']);
  const line = "loopx todo claim && loopx codex-cli run && loopx todo update";
  const { code, stdout, stderr } = await box.exec(["sh", "-c", line], { env: { LOOPX_AGENT_ID: "me" } });
  expect(code, stdout + stderr).toBe(0);
  expect(await box.todo(1)).toMatchObject({ status: "done", evidence: "I added it." });
  expect(await box.quota()).toMatchObject({ spent_slots: 1, tokens: model.reported().tokens });
});

test.for(["codex", "claude"])("the demo gives its work to %s", async (agent) => {
  const box = new Sandbox({ git: false });
  const model = await withRealAgents(box, agent);
  const plan = {
    criteria: [{ id: "a", text: "It has both", check: "test -e src/todo2.js -a -e src/todo3.js" }],
    todos: ["One", "Two"].map((text) => ({ text, criteria: ["a"] })),
  };
  model.scriptFor = (prompt) => {
    if (prompt.includes("loopx plan --submit"))
      return script(`run loopx plan --submit '${JSON.stringify(plan)}'`, REPORT);
    const id = /## Your todo: #(\d+)/.exec(prompt)?.[1];
    return id && script(`write src/todo${id}.js export const id = ${id};`, REPORT);
  };
  const result = await box.loopx("demo", "--agent", agent);
  expect(result).toMatchObject({ finished: true, done: 2, left: 0, criteria: { met: 1, total: 1 } });
  expect(result.commits).toHaveLength(2);
  expect(box.processes()).toEqual([]);
});

test("a Codex that hides the environment from its commands is still the agent, and not the person", async () => {
  const { box, model, add } = await teamOf(["codex"], {
    lane: `args = ["-c", 'shell_environment_policy.inherit="core"']`,
  });
  await add("Add a file", ["write a.txt one", "run echo [$LOOPX_AGENT_ID]; loopx quota set --slots 999", REPORT]);
  expect(await box.loopx("turn", "run-once", "--agent-id", "codex")).toMatchObject({ status: "committed" });
  expect(model.requests.at(-1).results.join()).toContain("[]");
  expect((await box.quota()).allowed_slots).toBe(100);
});
