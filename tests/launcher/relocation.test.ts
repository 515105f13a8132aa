import { existsSync, mkdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { BRANCH, landed, latch, project, shellLanes, worktree } from "../support/lanes.js";
import { eventually, type Sandbox } from "../support/sandbox.js";

/** A team whose one turn has written `precious`, and waits. */
async function midTurn(team = shellLanes()) {
  const box = await project({ team, validate: "git status", byCommand: true });
  const pause = latch(box, "turn");
  await box.loopx("todo", "add", "Work", "--run", `echo precious > precious; ${pause.wait}`);
  await box.loopx("up", "-d");
  await pause.reached();
  return { box, pause };
}

async function gitIn(box: Sandbox, cwd: string, ...args: string[]) {
  return (await box.exec(["git", ...args], { cwd })).stdout.trim();
}

async function expectSaved(box: Sandbox, cwd: string) {
  const { todo } = await box.json(["todo", "show", "1"], { cwd });
  expect(todo.status).toBe("open");
  expect(await gitIn(box, cwd, "show", `${todo.saved_ref}:precious`)).toBe("precious");
}

const MOVES = {
  "is renamed": (box: Sandbox, to: string) => renameSync(box.project, to),
  "is moved with its lanes": (box: Sandbox, to: string) => {
    renameSync(box.project, to);
    renameSync(`${box.project}.lanes`, `${to}.lanes`);
  },
};

test.for(Object.entries(MOVES))("once a project %s, down saves the work and ends all", async ([, move]) => {
  const { box, pause } = await midTurn();
  mkdirSync(join(box.folder, "elsewhere"));
  const cwd = join(box.folder, "elsewhere", "renamed");
  move(box, cwd);
  expect(await box.json(["down"], { cwd })).toMatchObject({ session_name: "loopx-g", released_todo_ids: ["todo_1"] });
  await expectSaved(box, cwd);
  await eventually(() => expect(box.processes()).toEqual([]));
  expect(existsSync(box.project)).toBe(false);

  pause.open();
  expect((await box.json(["up", "--until-done"], { cwd })).reason).toBe("done");
  expect((await box.json(["clean"], { cwd })).kept).toEqual([]);
  expect([existsSync(`${box.project}.lanes`), existsSync(`${cwd}.lanes`)]).toEqual([false, false]);
});

test("down in a renamed project ends a session whose lanes had all stopped", async () => {
  const box = await project({ byCommand: true });
  await box.loopx("up", "-d");
  await box.loopx("lane", "stop", "sh");
  const cwd = join(box.folder, "renamed");
  renameSync(box.project, cwd);
  expect((await box.json(["down"], { cwd })).session_name).toBe("loopx-g");
  await eventually(() => expect(box.processes()).toEqual([]));
});

test("up in a renamed project replaces the former session, and keeps the work of its turn", async () => {
  const { box } = await midTurn();
  const cwd = join(box.folder, "renamed");
  renameSync(box.project, cwd);
  await box.json(["goal", "pause"], { cwd });
  expect((await box.json(["up", "-d"], { cwd })).created).toBe(true);
  expect(box.tmux("list-sessions", "-F", "#{session_name}")).toBe("loopx-g");
  await expectSaved(box, cwd);
});

test.for([["down"], ["down", "--drain"], ["lane", "stop", "sh"], ["clean"]])(
  "%j in a copy leaves the original alone",
  async (command) => {
    const { box, pause } = await midTurn(`worktree_root = "../project.lanes"\n${shellLanes()}`);
    const cwd = join(box.folder, "copy");
    await box.exec(["cp", "-a", box.project, cwd]);
    expect((await box.json(command, { cwd })).ok).toBe(true);
    expect(box.read(join(worktree(box), "precious"))).toBe("precious\n");
    pause.open();
    await eventually(() => expect(landed(box)).toEqual(["Work"]));
    expect((await box.todo(1)).attempts ?? 0).toBe(0);
    expect(await gitIn(box, cwd, "log", "--all", "--oneline", "--", "precious")).toBe("");
  },
);

test("a copy that has the lanes too keeps their work, and runs a team beside the original's", async () => {
  const { box, pause } = await midTurn();
  const cwd = join(box.folder, "copy");
  await box.exec(["cp", "-a", box.project, cwd]);
  await box.exec(["cp", "-a", `${box.project}.lanes`, `${cwd}.lanes`]);
  expect(await box.json(["down"], { cwd })).toMatchObject({ session_name: null, stopped_lanes: [] });
  await expectSaved(box, cwd);
  expect((await box.json(["up", "-d"], { cwd })).created).toBe(true);
  pause.open();
  await eventually(async () => {
    expect([await gitIn(box, cwd, "show", `${BRANCH}:precious`), landed(box)]).toEqual(["precious", ["Work"]]);
  });
});

test("a copy that shares the original's board refuses to stop its team", async () => {
  const { box, pause } = await midTurn();
  const cwd = join(box.folder, "copy");
  await box.exec(["cp", "-a", box.project, cwd]);
  const refused = await box.json(["down", "--runtime-root", join(box.project, ".loopx", "runtime")], { cwd });
  expect(JSON.stringify(refused)).toContain("other_checkout");
  pause.open();
  await eventually(() => expect(landed(box)).toEqual(["Work"]));
});

test("a copy that is made during a check does not wait for that check", async () => {
  const box = await project({ byCommand: true });
  const pause = latch(box, "check");
  const validate = `case $PWD in */project.lanes/*) ${pause.wait};; esac`;
  await box.loopx("goal", "set", "--validate", validate, "--max-parallel-checks", "1");
  await box.loopx("todo", "add", "Work", "--run", "touch a");
  await box.loopx("up", "-d");
  await pause.reached();
  const cwd = join(box.folder, "copy");
  await box.exec(["cp", "-a", box.project, cwd]);
  // A lane's new check would replace its own earlier one.
  box.write(join(cwd, "loopx.toml"), shellLanes().replace('"sh"', '"other"'));
  expect((await box.json(["up", "--until-done", "--timeout-seconds", "60"], { cwd })).reason).toBe("done");
  pause.open();
  await eventually(() => expect(landed(box)).toEqual(["Work"]));
});
