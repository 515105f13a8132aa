import { once } from "node:events";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Foreground } from "../../src/review/open/foreground.js";
import { hasSandbox } from "../support/confined.js";
import { latch, project, runOnce, shellLanes, worktree } from "../support/lanes.js";
import type { Sandbox } from "../support/sandbox.js";

const sh = (line: string) => ["--", "sh", "-c", line];

function checkouts(box: Sandbox): string[] {
  const folder = worktree(box, "");
  return existsSync(folder) ? readdirSync(folder).filter((name) => name.startsWith("_open")) : [];
}

test("a command runs as the person in a checkout of that work, which is set up, and then removed", async () => {
  const team = `copy = [".env"]\nsetup = "cat .env > installed; echo noise"\n${shellLanes()}`;
  const box = await project({ team, files: { ".gitignore": ".env\n", "lib/x": "" } });
  box.write(".env", "KEY=1\n");
  for (const name of ["a", "b"]) {
    await box.loopx("todo", "add", `Write ${name}`, "--run", `echo ${name} > ${name}`);
    await runOnce(box);
  }
  const env = { NODE_PATH: join(box.project, "lib"), TMUX: "/mine,1,0" };
  const line = `ls; cat installed; echo "$TMUX|$LOOPX_LANE_ID$LOOPX_AGENT_ID$GIT_CONFIG_GLOBAL|\${NODE_PATH#$PWD}"; exit 7`;
  expect(await box.run(["open", "1", ...sh(line)], { env })).toMatchObject({
    code: 7,
    stdout: "README.md\na\ninstalled\nlib\nloopx.toml\nKEY=1\n/mine,1,0||/lib\n",
    stderr: expect.stringContaining("noise"),
  });
  const tip = await box.json(["open", ...sh("cat b; sleep 1000 &")]);
  expect(tip).toMatchObject({ ok: true, exit_code: 0, commit: box.git("rev-parse", "loopx/g"), saved_ref: null });
  expect([checkouts(box), box.processes()]).toEqual([[], []]);

  const edited = await box.json(["open", "2", ...sh("echo 1 > a; git commit -qam Mine; echo 2 > new")]);
  expect(box.git("diff", "--name-only", edited.commit, edited.saved_ref)).toBe("a\nnew");
  expect(box.git("log", "-1", "--format=%an: %s", edited.saved_refs[1])).toBe("Test: Mine");

  await box.loopx("todo", "add", "Not begun");
  for (const [args, error_code] of [
    [["9"], "unknown_todo"],
    [["3"], "no_work"],
    [["nobody"], "unknown_lane"],
    [["1", "ls"], "bad_usage"],
    [["--agent-id", "sh"], "forbidden"],
  ] as const)
    expect(await box.json(["open", ...args])).toMatchObject({ error_code });
  expect((await box.run(["open", "--", "no-such-program"])).code).toBe(127);
  box.write("loopx.toml", `setup = "false"\n${shellLanes()}`);
  expect(await box.json(["open", ...sh("true")])).toMatchObject({ error_code: "setup_failed" });
  expect(checkouts(box)).toEqual([]);
});

test("a running todo and its lane open with the edits so far, and the turn does not notice", async () => {
  const box = await project();
  const pause = latch(box, "edited");
  await box.loopx("todo", "add", "Edit", "--run", `echo half > new; rm README.md; ${pause.wait}`);
  const turn = runOnce(box);
  await pause.reached();
  for (const name of ["1", "sh"])
    expect((await box.run(["open", name, ...sh("ls; echo mine > new")])).stdout).toBe("loopx.toml\nnew\n");
  expect(box.git("-C", worktree(box), "status", "--porcelain")).toBe(" D README.md\n?? new");
  pause.open();
  await turn;
  expect(box.git("show", "loopx/g:new")).toBe("half");
});

test("two at once have their own ports, clean leaves one in use, and a crash loses no edits", async () => {
  const box = await project();
  const opened = ["one", "two", "three"].map((name) => {
    const pause = latch(box, name);
    return { pause, child: box.start(["open", ...sh(`echo $PORT $LOOPX_PORT | tee port > ~/${name}; ${pause.wait}`)]) };
  });
  for (const { pause } of opened) await pause.reached();
  const ports = ["one", "two", "three"].map((name) => box.read(join(box.home, name)));
  expect(ports[0]).toMatch(/^(\d+) \1\n$/);
  expect(new Set(ports).size).toBe(3);
  const end = (index: number, signal: NodeJS.Signals) => {
    opened[index].child.kill(signal);
    return once(opened[index].child, "exit");
  };

  await end(0, "SIGKILL");
  const cleaned = await box.loopx("clean");
  expect([cleaned.removed.length, cleaned.kept.length]).toEqual([1, 2]);
  expect(`${box.git("show", `${cleaned.saved_refs[0]}:port`)}\n`).toBe(ports[0]);
  expect(await end(1, "SIGINT")).toEqual([130, null]);
  await end(2, "SIGKILL");
  expect((await box.run(["open", "--", "true"])).stderr).toContain("Edits in an earlier checkout are kept");
  expect([checkouts(box), box.processes()]).toEqual([[], []]);
});

test.runIf(hasSandbox)(
  "setup keeps to the lanes' sandbox, and the person is told that their command does not",
  async () => {
    const box = await project();
    const [bySetup, byPerson] = ["setup", "person"].map((name) => join(box.project, name));
    box.write("loopx.toml", `setup = "touch installed ${bySetup}; true"\n${shellLanes(1, "sandbox = true")}`);
    const { code, stderr } = await box.run(["open", ...sh(`test -e installed && touch ${byPerson}`)]);
    expect([code, existsSync(bySetup), existsSync(byPerson)]).toEqual([0, false, true]);
    expect(stderr).toContain("Your command is not sandboxed");
  },
);

test("it leaves no signal handler behind", () => {
  const counts = () => ["SIGINT", "SIGQUIT", "SIGTERM", "SIGHUP"].map((name) => process.listenerCount(name));
  const before = counts();
  const foreground = new Foreground();
  expect(counts()).toEqual(before.map((count) => count + 1));
  foreground.release();
  expect(counts()).toEqual(before);
});
