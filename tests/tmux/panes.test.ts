import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Tmux } from "../../src/tmux/tmux.js";
import { addTodos, landed, lane, project, shellLanes, untilDone } from "../support/lanes.js";
import { eventually, Sandbox } from "../support/sandbox.js";
import { inTerminal } from "../support/terminal.js";
import { lanePanes } from "./panes.js";

const configure = (box: Sandbox, ...settings: string[]) =>
  box.write(join(box.home, ".tmux.conf"), `${settings.join("\n")}\n`);

async function expectEachLaneInItsPane(box: Sandbox, count: number) {
  const { lanes } = await box.loopx("lane", "list");
  expect(lanes).toHaveLength(count);
  expect(lanePanes(box)).toMatchObject(lanes.map((each) => ({ laneId: each.lane_id, id: each.pane_id, dead: false })));
}

test("with base-index 1, and panes swapped, split and closed, each order reaches its own lane", async () => {
  const box = await project({ team: shellLanes(3) });
  configure(box, "set -g base-index 1", "set -gw pane-base-index 1", "set -g renumber-windows on");
  await box.loopx("up");
  const [one, two, three] = lanePanes(box);
  box.tmux("swap-pane", "-s", one.id, "-t", three.id);
  const own = box.tmux("split-window", "-t", two.id, "-P", "-F", "#{pane_id}", "sleep", "600");
  box.tmux("break-pane", "-s", three.id);
  box.tmux("kill-pane", "-t", two.id);
  const { pid } = await lane(box, "sh-3");

  await box.loopx("lane", "stop", "sh-1");
  expect(lanePanes(box)).toMatchObject([
    { id: one.id, dead: true },
    { id: three.id, dead: false },
  ]);
  expect((await box.loopx("up")).lanes.map(({ started }) => started)).toEqual([true, true, false]);
  await expectEachLaneInItsPane(box, 3);
  expect((await lane(box, "sh-3")).pid).toBe(pid);
  expect(box.tmux("display-message", "-p", "-t", own, "#{pane_dead} #{pane_current_command}")).toBe("0 sleep");
});

test("lanes start whatever the default shell is, since it never runs", async () => {
  const box = await project();
  const shell = box.script("fish", `touch ${box.folder}/shell-ran; exec sleep 600`);
  box.env.SHELL = shell;
  configure(box, `set -g default-shell ${shell}`, `set -g default-command ${shell}`);
  await addTodos(box, [{ text: "Work", run: "echo 1 > a" }]);

  expect(await untilDone(box)).toMatchObject({ reason: "done" });
  expect(landed(box)).toEqual(["Work"]);
  expect(existsSync(join(box.folder, "shell-ran"))).toBe(false);
});

test("the user's options and keys are as they were, and their hooks and settings do not derail a team", async () => {
  const box = await project({ team: shellLanes(3) });
  box.tmux("new-session", "-d", "-s", "mine", "sleep", "600");
  box.tmux("set", "-t", "=mine:", "destroy-unattached", "off");
  box.tmux("set", "-g", "destroy-unattached", "on");
  box.tmux("set", "-gw", "synchronize-panes", "on");
  box.tmux("set-hook", "-g", "after-split-window", "select-pane -l");
  box.tmux("set-hook", "-g", "after-new-window", "split-window sleep 600");
  const settings = () =>
    [["show", "-g"], ["show", "-gw"], ["show", "-s"], ["list-keys"]].map((args) => box.tmux(...args));
  const before = settings();

  await box.loopx("up");
  await expectEachLaneInItsPane(box, 3);
  expect(settings()).toEqual(before);
});

test.each([
  { columns: 80, rows: 24, count: 9, least: { width: 38, height: 10 } },
  { columns: 20, rows: 6, count: 2, least: { width: 20, height: 4 } },
])("$count lanes in $columns × $rows get more windows", async ({ columns, rows, count, least }) => {
  const box = await project({ team: shellLanes(count, 'workspace = "shared"') });
  const terminal = inTerminal(box, ["up", "--detach"], { columns, rows });
  expect(await terminal.exited(), terminal.screen()).toBe(0);

  await eventually(() => expectEachLaneInItsPane(box, count));
  const panes = lanePanes(box);
  expect(new Set(panes.map(({ window }) => window)).size).toBeGreaterThan(1);
  expect(panes.filter(({ width, height }) => width < least.width || height < least.height)).toEqual([]);
});

test("commands that together pass tmux's size limit all run", async () => {
  const box = new Sandbox({ git: false });
  box.tmux("new-session", "-d", "sleep", "600");
  const value = "x".repeat(1000);
  const tmux = new Tmux(box.env);
  await tmux.run(...Array.from({ length: 40 }, (_, index) => ["set-option", "-g", `@option${index}`, value]));
  expect(box.tmux("show", "-g").match(/^@option\d+ x{1000}$/gm)).toHaveLength(40);
});
