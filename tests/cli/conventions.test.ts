import { once } from "node:events";
import { mkdirSync, readdirSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { eventually, Sandbox } from "../support/sandbox.js";

test("the project is found from below, from a linked worktree, and by its goal from anywhere", async () => {
  const box = await new Sandbox({ files: { "src/a.txt": "" } }).connect();
  await box.loopx("todo", "add", "Here");
  box.git("worktree", "add", "-q", "../linked");
  const global = ["--registry", join(box.home, ".codex/loopx/registry.global.json"), "--goal-id", "g"];
  const seen = async (cwd: string, flags: string[] = [], env = {}) => {
    const result = await box.json(["status", ...flags], { cwd, env });
    return result.error_code ?? result.counts.open;
  };
  expect(await seen(join(box.project, "src"))).toBe(1);
  expect(await seen(join(box.folder, "linked", "src"))).toBe(1);
  expect(await seen("/", [], { LOOPX_PROJECT: box.project })).toBe(1);
  expect(await seen("/", global)).toBe(1);
  expect(await seen("/")).toBe("not_connected");

  const twin = join(box.folder, "twin");
  mkdirSync(twin);
  await box.json(["connect", "--goal-id", "g"], { cwd: twin });
  expect([await seen("/", global), await seen(twin, global)]).toEqual(["ambiguous_goal", 0]);
  expect(readdirSync(box.home)).not.toContain(".codex");
});

test("a dry run changes nothing", async () => {
  const box = new Sandbox();
  await box.loopx("connect", "--dry-run");
  expect(box.git("status", "--porcelain", "--ignored")).toBe("");
  await box.connect({ validate: "touch validated" });
  await box.loopx("todo", "add", "Task");
  await box.loopx("todo", "claim");
  const before = await box.loopx("events");
  for (const command of ["todo add New", "todo complete --evidence Done", "quota set --slots 1", "goal add h"])
    expect(await box.loopx(...command.split(" "), "--dry-run")).toMatchObject({ dry_run: true });
  expect(await box.loopx("events")).toEqual(before);
  expect(readdirSync(box.project)).not.toContain("validated");
});

test("a failure is one JSON object with a next step, and exits 2 for bad usage", async () => {
  const box = await new Sandbox().connect();
  truncateSync(box.write("huge.md", ""), 2 ** 30);
  for (const [command, code, error_code] of [
    ["todo show 9", 1, "unknown_todo"],
    ["status --goal-id nope", 1, "unknown_goal"],
    ["staus", 2, "bad_usage"],
    ["quota set --slots many", 2, "bad_usage"],
    ["todo claim --agent-id a;b", 2, "bad_name"],
    ["quota should-run --available-capability *", 2, "bad_name"],
    ["todo cancel 1 --todo-id 2", 2, "bad_usage"],
    ["todo import gone.md", 2, "unreadable_file"],
    ["todo import huge.md", 2, "too_long"],
  ] as const) {
    const words = { error: expect.stringMatching(/\w/), hint: expect.stringMatching(/\w/) };
    expect(await box.json(command.split(" ")), command).toEqual({ ok: false, code, error_code, ...words });
  }
});

test("events --follow prints new events as JSON Lines, and a closed pipe is no error", async () => {
  const box = await new Sandbox().connect();
  const follower = box.start(["events", "--follow", "--json"]);
  const output = { stdout: "", stderr: "" };
  for (const stream of ["stdout", "stderr"]) follower[stream].on("data", (chunk) => (output[stream] += chunk));
  const types = () =>
    output.stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line).type);
  await eventually(() => expect(types()).toEqual(["goal_created"]));
  await box.loopx("todo", "add", "Seen");
  await eventually(() => expect(types()).toEqual(["goal_created", "todo_added"]));
  const exited = once(follower, "exit");
  follower.stdout.destroy();
  await box.loopx("todo", "add", "Unseen");
  expect([await exited, output.stderr]).toEqual([[0, null], ""]);
});

test("Python LoopX's spellings mean the same as ours", async () => {
  const box = new Sandbox();
  const script = `
    loopx bootstrap --project . --goal-id g --objective Ship --no-global-sync --no-onboarding-scan --execute
    loopx register-agent --goal-id g --agent-id ann --agent-id ben --execute
    loopx todo add --role agent --text '[P0] Build' --claimed-by ann --required-write-scope 'src/**' --validation-command-json '["test","a b"]'
    loopx todo add --text Publish --resume-when todo_done:todo_1 --validation-command true --scan-root . --scan-path .
    loopx todo add --role user --task-class user_gate --text Agree --unblocks-todo-id todo_2 --global-gate
    loopx todo add --role user --task-class user_action --text Read
    loopx todo add --task-class continuous_monitor --cadence 5m --text Watch --claimed-by ben
    loopx todo complete --todo-id todo_3 --role user --decision-outcome approve
    loopx todo claim --todo-id todo_1 --claimed-by ann --runtime-profile local
    loopx todo complete --todo-id todo_1 --claimed-by ann --evidence Built --next-agent-todo Check --next-claimed-by ben --next-excluded-agent ann --next-user-todo Look
    loopx quota spend-slot --agent-id ann --slots 1 --source heartbeat --execute
    loopx todo update --todo-id todo_5 --clear-claim`;
  expect(await box.exec(["sh", "-ec", script])).toMatchObject({ code: 0, stderr: "" });
  expect((await box.loopx("todo", "list")).todos).toMatchObject([
    { text: "Build", priority: "P0", completed_by: "ann", write_scopes: ["src/**"], validate: "test 'a b'" },
    { text: "Publish", after: ["todo_1"], validate: "true", ready: true },
    { role: "user", gate: { blocks: ["todo_2"], global: true }, answer: { outcome: "approved" } },
    { role: "user", kind: "reminder" },
    { cadence_seconds: 300, assigned_to: null },
    { text: "Check", assigned_to: "ben", excluded_agents: ["ann"] },
    { text: "Look", role: "user" },
  ]);
  expect((await box.quota()).spent_slots).toBe(1);
});
