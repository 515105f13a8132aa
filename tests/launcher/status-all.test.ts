import { once } from "node:events";
import { copyFileSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { connectedProjects } from "../../src/control/project/other-projects.js";
import { ROOT, Sandbox } from "../support/sandbox.js";

async function machine(...names: string[]) {
  const box = new Sandbox({ git: false });
  const at = (name: string, ...path: string[]) => join(box.folder, name, ...path);
  for (const name of names) mkdirSync(at(name));
  await Promise.all(names.map((name) => box.loopx("connect", "--project", at(name))));
  const editRegistry = (name: string, changes: object) => {
    const path = at(name, ".loopx", "registry.json");
    writeFileSync(path, JSON.stringify({ ...JSON.parse(readFileSync(path, "utf8")), ...changes }));
  };
  return { box, at, editRegistry };
}

test("what needs you comes first, and its command settles it from any folder", async () => {
  const { box, at } = await machine("a", "z z");
  await box.loopx("goal", "add", "docs", "--project", at("z z"));
  await box.loopx("gate", "add", "Publish?", "--project", at("z z"), "--goal-id", "docs");
  // Neither may lead the list into the caller's own project.
  const env = { LOOPX_PROJECT: at("a"), LOOPX_STORE: "sqlite-of-another" };
  const { projects } = await box.json(["status", "--all"], { env });
  expect(projects.map(({ goal_id, needs_you }) => `${goal_id} ${needs_you}`)).toEqual(["docs 1", "a 0", "z-z 0"]);
  const { counts } = await box.loopx("status", "--project", at("z z"), "--goal-id", "docs");
  expect(projects[0]).toMatchObject({ project: at("z z"), running: false, counts });
  expect(await box.exec(["sh", "-c", projects[0].items[0].command])).toMatchObject({ code: 0 });
  expect((await box.run(["status", "--all"])).stdout).not.toContain("Needs you");
});

test("each broken project has its own row, and an old one is read as it is", async () => {
  const { box, at, editRegistry } = await machine("old", "gone", "damaged", "newer", "toml", "silent");
  const server = createServer((socket) => socket.resume().on("error", () => {})).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  // Were the list to wait for this server, it would outlast the test.
  editRegistry("silent", { store: `postgres://u@127.0.0.1:${port}/db?connect_timeout=999` });
  editRegistry("newer", { schema_version: "loopx_tui_registry_v9" });
  rmSync(at("gone"), { recursive: true });
  writeFileSync(at("damaged", ".loopx/runtime/kernel.db"), "junk");
  writeFileSync(at("toml", "loopx.toml"), "[[lane");
  const [fixture, old] = [join(ROOT, "tests/store/fixtures/format-1.db"), at("old", ".loopx/runtime/kernel.db")];
  copyFileSync(fixture, old);

  const { projects } = await box.loopx("status", "--all");
  const row = (name: string) => projects.find(({ project }) => project === at(name));
  expect(["gone", "damaged", "newer", "toml", "silent"].map((name) => row(name).problem.error_code)).toEqual([
    ...["project_gone", "kernel_damaged", "newer_format", "bad_config", "store_unreachable"],
  ]);
  expect(row("toml").counts).toMatchObject({ open: 0 });
  expect(row("old")).toMatchObject({ problem: null, counts: { done: expect.any(Number) } });
  expect(readFileSync(old).equals(readFileSync(fixture))).toBe(true);
});

test("a moved project takes its row along, and only one that is gone can be forgotten", async () => {
  const { box, at } = await machine("before", "deleted");
  renameSync(at("before"), at("after"));
  await box.loopx("connect", "--project", at("after"));
  expect(await box.json(["connect", "--forget", at("deleted")])).toMatchObject({ error_code: "still_connected" });
  rmSync(at("deleted"), { recursive: true });
  await box.loopx("connect", "--forget", at("deleted"));
  expect((await box.loopx("status", "--all")).projects.map(({ project }) => project)).toEqual([at("after")]);
});

test.each([{ LOOPX_LANE_ID: "user" }, { LOOPX_RELAYED: "1" }, { LOOPX_AGENT_ID: "bot" }])(
  "with %o there are no other projects",
  (env) => expect(() => connectedProjects({ env })).toThrow("An agent cannot"),
);
