import { join } from "node:path";
import { expect, test } from "vitest";
import { withOwnTmux } from "../../src/system/own-tmux.js";
import { project, shellLanes, untilDone } from "../support/lanes.js";
import { Sandbox } from "../support/sandbox.js";

/** Uses a server and ends it, as a project's tests may. It records the sessions that it saw. */
const USE_TMUX = `tmux new-session -d -s fixture sleep 60 && tmux list-sessions -F '#{session_name}' >> "$HOME/seen"
tmux kill-server; while tmux list-sessions 2>/dev/null; do sleep 0.05; done`;

/** The user's ordinary server, which is the sandbox's own, has a session. */
async function withEditor(team: string) {
  const box = await project({ team, validate: "use-tmux", scripts: { "use-tmux": USE_TMUX } });
  box.env.TMUX_TMPDIR = box.folder;
  await box.exec(["tmux", "new-session", "-d", "-s", "editor", "sleep", "600"]);
  box.env.LOOPX_TMUX_SOCKET = (await box.exec(["tmux", "display-message", "-p", "#{socket_path}"])).stdout.trim();
  return box;
}

test.for([
  ["its worktree", `setup = "use-tmux"\n${shellLanes()}`, 4],
  ["the shared folder", shellLanes(1, 'workspace = "shared"'), 2],
] as const)("what a lane runs in %s reaches none of the user's tmux sessions", async ([, team, runs]) => {
  const box = await withEditor(team);
  await box.loopx("todo", "add", "Work", "--run", "use-tmux; touch a");
  expect((await untilDone(box)).reason).toBe("done");
  expect(box.read(join(box.home, "seen"))).toBe("fixture\n".repeat(runs));
  expect(box.tmux("list-sessions", "-F", "#{session_name}")).toBe("editor");
});

test("nor does the validator of a write-back from inside tmux", async () => {
  const box = await withEditor("");
  await box.loopx("todo", "add", "Work");
  await box.loopx("todo", "claim", "1");
  const env = { TMUX: `${box.env.LOOPX_TMUX_SOCKET},1,0`, TMUX_PANE: "%0" };
  expect((await box.json(["todo", "complete", "1", "--evidence", "Done"], { env })).ok).toBe(true);
  expect([box.read(join(box.home, "seen")), box.tmux("list-sessions", "-F", "#{session_name}")]).toEqual([
    "fixture\n",
    "editor",
  ]);
});

test("each place has its own folder for sockets", () => {
  const { folder: TMPDIR } = new Sandbox({ git: false });
  const folders = ["a", "b", "a"].map((place) => withOwnTmux({ TMPDIR }, place).TMUX_TMPDIR);
  expect([folders[0] === folders[1], folders[0] === folders[2]]).toEqual([false, true]);
});
