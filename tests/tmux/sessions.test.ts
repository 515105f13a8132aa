import { readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { addTodos, lane, project, shellLanes } from "../support/lanes.js";
import { CLI, eventually, Sandbox } from "../support/sandbox.js";
import { Terminal } from "../support/terminal.js";
import { lanePanes, sessions } from "./panes.js";

/** Runs a line of shell before each call of tmux. `$tmux` is the real one. */
function beforeTmux(box: Sandbox, line: string): void {
  const real = join(box.folder, "real-tmux");
  renameSync(join(box.bin, "tmux"), real);
  box.script("tmux", `tmux=${real}\n${line}\nexec "$tmux" "$@"`);
}

test("two projects with one odd name each have their own session, and down ends only that one", async () => {
  const name = `-a.b:c #{pane_id} #(touch pwned) $(touch pwned) 'q' "d" 日本語;`;
  const [first, second] = [new Sandbox({ name }), new Sandbox({ name })];
  second.env.LOOPX_TMUX_SOCKET = first.env.LOOPX_TMUX_SOCKET;
  const team = `session = ${JSON.stringify(name)}\n${shellLanes()}`;
  const names = [];
  for (const box of [first, second]) {
    await box.connect({ team });
    names.push((await box.loopx("up")).session_name);
  }
  first.tmux("new-session", "-d", "-s", `${names[0]}-long`, "sleep", "600");
  expect(sessions(first).sort()).toEqual([...new Set([...names, `${names[0]}-long`])].sort());
  expect(names[0]).not.toBe(names[1]);

  await first.loopx("down");
  await first.loopx("down");
  expect(sessions(first).sort()).toEqual([names[1], `${names[0]}-long`].sort());
  await addTodos(second, [{ text: "Say where", run: 'printf %s "$LOOPX_PROJECT" > where' }]);
  await eventually(() => expect(second.git("show", "loopx/g:where")).toBe(second.project));
  expect((await second.exec(["find", first.folder, second.folder, "-name", "pwned"])).stdout).toBe("");
});

test("a session of the user's that has our name is left alone, and ours is found after a rename", async () => {
  const box = await project();
  box.tmux("new-session", "-d", "-s", "loopx-g", "sleep", "600");
  const { session_name } = await box.loopx("up");
  expect(session_name).not.toBe("loopx-g");
  box.tmux("rename-session", "-t", `=${session_name}`, "mine now");

  expect(await box.loopx("up")).toMatchObject({ created: false, session_name: "mine now" });
  await box.loopx("down");
  expect(sessions(box)).toEqual(["loopx-g"]);
});

test("lanes get the environment of up and nothing of an older server's, and no secret is in any argv", async () => {
  const box = await project();
  const old = { STALE: "old", API_KEY: "old", LOOPX_GOAL_ID: "other", LOOPX_STORE: "postgres://localhost:1/none" };
  const socket = String(box.env.LOOPX_TMUX_SOCKET);
  await box.exec(["tmux", "-S", socket, "new-session", "-d", "-s", "old", "sleep", "600"], { env: old });
  beforeTmux(box, `echo "$@" >> ${box.folder}/tmux.argv`);
  const secret = "s3cret-of-today";
  const awkward = `two\nlines 'q' "d" $(id) #{pane_id};`;
  expect(await box.json(["up"], { env: { API_KEY: secret, AWKWARD: awkward } })).toMatchObject({ ok: true });

  const dump = join(box.folder, "env.json");
  await addTodos(box, [{ text: "Dump", run: `node -p 'JSON.stringify(process.env)' > ${dump}` }]);
  const env = await eventually(() => JSON.parse(box.read(dump)));
  expect(env).toMatchObject({ API_KEY: secret, AWKWARD: awkward, LOOPX_GOAL_ID: "g" });
  expect([env.STALE, env.LOOPX_STORE]).toEqual([undefined, undefined]);

  const argvs = (await box.exec(["ps", "-ww", "-o", "args=", "-p", box.processes().join(",")])).stdout;
  expect(argvs).toContain("lane-runner");
  const known = [box.tmux("show-environment", "-g"), box.tmux("show-environment", "-t", "=loopx-g")];
  expect([argvs, readFileSync(join(box.folder, "tmux.argv"), "utf8"), ...known].join("\n")).not.toContain(secret);
});

test("up twice at once, and then again, makes one session with each lane once", async () => {
  const box = await project({ team: shellLanes(2) });
  const racing = await Promise.all([1, 2, 3].map(() => box.loopx("up")));
  expect(racing.filter(({ created }) => created)).toHaveLength(1);
  const { pid } = await lane(box, "sh-1");

  expect((await box.loopx("up")).lanes).toMatchObject([{ started: false }, { started: false }]);
  expect(sessions(box)).toEqual(["loopx-g"]);
  expect(lanePanes(box).map(({ laneId }) => laneId)).toEqual(["sh-1", "sh-2"]);
  expect((await lane(box, "sh-1")).pid).toBe(pid);
});

test("a name that another project takes at the last moment is given up for another", async () => {
  const box = await project();
  const rival = `"$tmux" -S ${box.env.LOOPX_TMUX_SOCKET} new-session -d -s loopx-g sleep 600 2>/dev/null`;
  beforeTmux(box, `case "$*" in *new-session*) ${rival};; esac`);

  const { session_name } = await box.loopx("up");
  expect(sessions(box)).toEqual(["loopx-g", session_name]);
  await eventually(async () => expect(await lane(box, "sh")).toMatchObject({ state: "idle" }));
});

test("up inside tmux switches the client, and nests nothing", async () => {
  const box = await project();
  const socket = String(box.env.LOOPX_TMUX_SOCKET);
  const terminal = new Terminal(box, ["tmux", "-S", socket, "new-session", "-s", "work", "/bin/sh"]);
  const clients = () => box.tmux("list-clients", "-F", "#{client_session}");
  await eventually(() => expect(clients()).toBe("work"));

  terminal.press(`${process.execPath} ${CLI} up; echo "exit $?"\r`);
  await eventually(() => expect(clients()).toBe("loopx-g"));
  await eventually(() => expect(box.tmux("capture-pane", "-p", "-t", "=work:")).toContain("exit 0"));
  await box.loopx("down");
  await eventually(() => expect(clients()).toBe("work"));
});

test("when tmux fails, that is the error, and no lane is taken for dead", async () => {
  const box = await project({ team: shellLanes(2) });
  await box.loopx("up");
  const pids = async () => (await box.loopx("lane", "list")).lanes.map(({ pid }) => pid);
  const before = await pids();
  const broken = box.write(
    join(box.folder, "broken", "tmux"),
    "#!/bin/sh\necho 'protocol version mismatch (client 8, server 7)' >&2; exit 1\n",
    0o755,
  );
  const env = { PATH: `${join(broken, "..")}:${box.env.PATH}` };

  for (const args of [["up"], ["up", "--until-done"], ["down"], ["lane", "restart", "sh-1"]]) {
    const error = expect.stringContaining("protocol version mismatch");
    expect(await box.json(args, { env }), args.join(" ")).toMatchObject({ code: 1, error_code: "tmux_failed", error });
  }
  expect((await box.json(["lane", "list"], { env })).lanes).toMatchObject([{ state: "idle" }, { state: "idle" }]);
  expect(await pids()).toEqual(before);
});

test("when tmux fails half way, no half of a team is left", async () => {
  const box = await project({ team: shellLanes(3) });
  box.tmux("new-session", "-d", "-s", "mine", "sleep", "600");
  beforeTmux(box, `case "$*" in *split-window*) echo 'fork failed' >&2; exit 1;; esac`);
  const before = box.processes();

  expect(await box.json(["up"])).toMatchObject({ code: 1, error: expect.stringContaining("fork failed") });
  expect(sessions(box)).toEqual(["mine"]);
  await eventually(() => expect(box.processes()).toEqual(before));
});
