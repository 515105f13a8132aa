import { existsSync, readdirSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { expect, test } from "vitest";
import {
  addTodos,
  filesAt,
  landed,
  lane,
  latch,
  project,
  scriptLane,
  shellLanes,
  untilDone,
} from "../support/lanes.js";
import { eventually, Sandbox } from "../support/sandbox.js";

test("four lanes finish 20 todos, each exactly once, and the user's checkout is unchanged", async () => {
  const box = await project({ team: shellLanes(4), validate: "test -f README.md" });
  const runs = join(box.folder, "runs");
  const numbers = Array.from({ length: 20 }, (_, n) => n + 1);
  await addTodos(
    box,
    numbers.map((n) => ({ text: `Todo ${n}`, run: `echo ${n} > f${n}; echo ${n} $LOOPX_LANE_ID >> ${runs}` })),
  );
  box.write("README.md", "The user's own edit\n");
  const checkout = () => [box.git("status", "--porcelain"), box.git("rev-parse", "HEAD"), readdirSync(box.project)];
  const before = checkout();

  const result = await untilDone(box);

  expect(result).toMatchObject({
    code: 0,
    reason: "done",
    counts: { done: 20 },
    quota: { spent_slots: 20, turns: 20 },
  });
  expect(result.warnings).toEqual(["Lanes do not see uncommitted changes (1 path)."]);
  expect(result.integration_commit).toBe(box.git("rev-parse", "loopx/g"));
  const lines = box
    .read(runs)
    .trim()
    .split("\n")
    .map((line) => line.split(" "));
  expect(lines.map(([n]) => Number(n)).sort((a, b) => a - b)).toEqual(numbers);
  expect(new Set(lines.map(([, id]) => id)).size).toBeGreaterThan(1);
  expect(landed(box).sort()).toEqual(numbers.map((n) => `Todo ${n}`).sort());
  expect(filesAt(box)).toEqual(expect.arrayContaining(numbers.map((n) => `f${n}`)));
  expect(checkout()).toEqual(before);
  expect(box.git("for-each-ref", "refs/loopx")).toBe("");
  await box.loopx("state", "verify");
});

test("a lane has a titled pane and every variable of the contract, and wakes for a new todo", async () => {
  const box = await project({ team: shellLanes(2, 'role = "builder"\nenv = { OWN = "it\'s" }') });
  const started = await box.json(["up"], { env: { FROM_UP: "yes" } });
  const format = "#{window_name} #{pane_title} #{@loopx_lane_id}";
  expect(box.tmux("list-panes", "-s", "-t", `=${started.session_name}:`, "-F", format).split("\n")).toEqual([
    "dashboard dashboard ",
    "lanes sh-1 sh-1",
    "lanes sh-2 sh-2",
  ]);

  const out = (name: string) => join(box.folder, name);
  const report = `node -p 'JSON.stringify(process.env)' > ${box.folder}/$LOOPX_LANE_ID; $LOOPX_PANE_A2A_TICK > ${box.folder}/$LOOPX_LANE_ID.tick`;
  await addTodos(
    box,
    ["sh-1", "sh-2"].map((assign) => ({ text: `Report ${assign}`, assign, run: report })),
  );
  await eventually(async () => expect((await box.loopx("status")).counts.done).toBe(2));

  const [env, other] = ["sh-1", "sh-2"].map((id) => JSON.parse(box.read(out(id))));
  const { shared, role_identity, pane_tools, turn } = started.runner_contract.lane_runtime_env;
  for (const name of [...shared, ...role_identity, ...pane_tools, ...turn]) expect(env[name], name).toBeTruthy();
  for (const name of [
    ...pane_tools,
    "LOOPX_PROJECT",
    "LOOPX_REGISTRY",
    "LOOPX_VISIBLE_ARTIFACT_DIR",
    "LOOPX_PROMPT_FILE",
  ])
    expect(isAbsolute(env[name]) && existsSync(env[name]), name).toBe(true);
  expect(env).toMatchObject({
    FROM_UP: "yes",
    OWN: "it's",
    LOOPX_VISIBLE_LANE_COUNT: "2",
    LOOPX_TODO_TEXT: "Report sh-1",
  });
  expect(JSON.parse(box.read(env.LOOPX_ROLE_PROFILE_ARTIFACT))).toMatchObject({ lane_id: "sh-1", role_id: "builder" });
  expect(Math.abs(env.LOOPX_PORT - other.LOOPX_PORT)).toBeGreaterThanOrEqual(10);
  expect(JSON.parse(box.read(out("sh-1.tick")))).toMatchObject({ agent_id: "sh-1", should_run: true });
});

test("down leaves no process, releases the claim, and keeps the work", async () => {
  const box = await project();
  const held = latch(box, "held");
  const stubborn = `node -e 'require("child_process").spawn("sleep", ["999"], { detached: true, stdio: "ignore" }).unref()'`;
  await box.loopx("todo", "add", "Slow", "--run", `echo half > work.txt; ${stubborn}; trap "" HUP; ${held.wait}`);
  await box.loopx("up");
  await held.reached();

  expect(await box.loopx("down")).toMatchObject({ stopped_lanes: ["sh"], released_todo_ids: ["todo_1"] });

  await eventually(() => expect(box.processes()).toEqual([]), 10_000);
  const todo = await box.todo(1);
  expect(todo).toMatchObject({ status: "open", claimed_by: null, attempts: 0, setbacks: 0 });
  expect(box.git("show", `${todo.saved_ref}:work.txt`)).toBe("half");
  expect(await box.quota()).toMatchObject({ spent_slots: 0, reserved_slots: 0 });
  expect(await box.loopx("down")).toMatchObject({ session_name: null });
});

test("a lane can be stopped, read, started and restarted", async () => {
  const box = await project();
  const held = latch(box, "held");
  await box.loopx("todo", "add", "Slow", "--run", `echo new > new.txt; echo "said so"; ${held.wait}`);
  await box.loopx("up");
  await held.reached();
  const first = await lane(box, "sh");
  expect(first).toMatchObject({ state: "working", todo_id: "todo_1", pane_id: expect.stringMatching(/^%/) });
  expect((await box.loopx("lane", "diff", "sh")).diff).toContain("+new");

  expect(await box.loopx("lane", "stop", "sh")).toMatchObject({ state: "stopped", pid: null, changed: true });
  expect(await box.todo(1)).toMatchObject({ claimed_by: null, attempts: 0 });
  expect((await box.loopx("lane", "logs", "sh")).log).toContain("  said so");
  expect((await box.loopx("lane", "diff", "sh")).diff).toContain("+new");

  held.open();
  const second = await box.loopx("lane", "start", "sh");
  await eventually(async () => expect((await box.todo(1)).status).toBe("done"));
  expect(await box.loopx("lane", "start", "sh")).toMatchObject({ changed: false, pid: second.pid });
  const third = await box.loopx("lane", "restart", "sh");
  expect(new Set([first.pid, second.pid, third.pid]).size).toBe(3);
  expect(third.pane_id).toBe(first.pane_id);
  expect(await box.json(["lane", "stop", "s"])).toMatchObject({ code: 1, error_code: "unknown_lane" });
});

test("a dry run prints the plan and changes nothing", async () => {
  const box = await project({ team: `session = "my.team"\n${shellLanes(2)}` });
  const everything = async () => [
    (await box.run(["state", "export"])).stdout,
    readdirSync(box.folder),
    box.git("for-each-ref"),
  ];
  const before = await everything();
  const plan = await box.loopx("up", "--dry-run");
  expect(plan).toMatchObject({ session_name: "my_team", lanes: [{ lane_id: "sh-1" }, { lane_id: "sh-2" }] });
  expect(plan.runner_contract.tmux_lifecycle).toMatchObject({ lane_count: 2, stop_command: plan.commands.stop });
  expect(await everything()).toEqual(before);
});

test.each([
  ["a missing agent", '[[lane]]\nid = "a"\nagent = "claude"', 1, /claude, which is not on PATH/],
  ["a misspelt key", '[[lane]]\nid = "a"\nagent = "shell"\ncuont = 2', 2, /loopx.toml:4.*count/s],
  ["no lane", "", 2, /has no lane/],
])("up refuses %s before anything starts", async (_, team, code, words) => {
  const box = await project();
  box.write("loopx.toml", team);
  const result = await box.run(["up"]);
  expect(result).toMatchObject({ code, stderr: expect.stringMatching(words) });
  expect(result.stderr).not.toMatch(/\n\s+at /);
  expect([existsSync(`${box.env.LOOPX_TMUX_SOCKET}`), existsSync(`${box.project}.lanes`)]).toEqual([false, false]);
});

test("connect says so when it finds no agent", async () => {
  const { stdout } = await new Sandbox().run(["connect"]);
  expect(stdout).toContain("No agent was found on PATH");
});

test("a lane shows as working on its todo during setup and the first trial of the validator", async () => {
  const box = await project({
    team: `setup = "install"\n${scriptLane()}`,
    validate: "check",
    scripts: { bot: "touch a" },
  });
  const stages = { install: latch(box, "setup"), check: latch(box, "trial") };
  for (const [name, stage] of Object.entries(stages)) box.script(name, stage.wait);
  await box.loopx("todo", "add", "Work");
  await box.loopx("up");
  for (const stage of Object.values(stages)) {
    await stage.reached();
    expect(await lane(box, "bot")).toMatchObject({
      state: expect.stringMatching(/^(working|validating)$/),
      todo_id: "todo_1",
    });
    stage.open();
  }
  await eventually(() => expect(landed(box)).toEqual(["Work"]));
});
