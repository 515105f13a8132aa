import { existsSync, mkdirSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import WebSocket from "ws";
import { agentHome, copyToHome } from "../../src/agents/confine/agent-home.js";
import { claudeOutputs, claudeProblem, claudeScripts, writableOption } from "../../src/agents/confine/claude.js";
import { codexProblem, codexSettingsFolders } from "../../src/agents/confine/codex.js";
import { serveExec } from "../../src/agents/confine/exec-server.js";
import { judge } from "../../src/agents/confine/file-guard.js";
import { outsideEnv } from "../../src/agents/confine/outside.js";
import { newLane } from "../../src/config/team.js";
import { Sandbox } from "../support/sandbox.js";

function confined() {
  const box = new Sandbox();
  const cwd = join(box.home, "lane");
  mkdirSync(cwd);
  const store = join(box.project, "store");
  return { box, cwd, sandbox: { writable: [cwd], readable: [], hidden: [box.home, store] } };
}

test("Claude Code's file tools keep to the sandbox's limits, wherever a path really leads", () => {
  const { box, cwd, sandbox } = confined();
  const key = box.write(join(box.home, "key"), "");
  const saved = box.write(join(box.home, "session/tool-results/1.txt"), "");
  symlinkSync(box.home, join(cwd, "up"));
  symlinkSync(join(box.home, "new"), join(cwd, "dangling"));
  const limits = { ...sandbox, home: box.home, domains: ["example.com"] };
  const isAllowed = ([tool_name, tool_input]) =>
    "input" in judge({ tool_name, tool_input, cwd, transcript_path: join(box.home, "session.jsonl") }, limits);
  const allowed = [
    ["Write", { file_path: "new/folder/file" }],
    ["Read", { file_path: join(box.project, "README.md") }],
    ["Read", { file_path: saved }],
    ["Grep", { pattern: "a..b" }],
    ["Glob", { pattern: "**/*.ts" }],
    ["WebFetch", { url: "https://example.com/a" }],
  ];
  const denied = [
    ...[key, " ~/key", "../key", "up/key", "/proc/self/environ"].map((file_path) => ["Read", { file_path }]),
    ...["up/new", "dangling", join(box.project, "a"), saved].map((file_path) => ["Write", { file_path }]),
    ["NotebookEdit", { notebook_path: "../a.ipynb" }],
    ["Grep", { pattern: "a", path: box.project }],
    ...["../*", `${box.home}/*`, "{a,/etc}/*"].map((pattern) => ["Glob", { pattern }]),
    ["WebFetch", { url: "https://example.org/" }],
  ];
  expect([...allowed, ...denied].filter(isAllowed)).toEqual(allowed);
});

test("Claude Code's file tools find the /tmp of its commands", () => {
  const { cwd, sandbox } = confined();
  const call = { tool_name: "Write", tool_input: { file_path: "/tmp/a.py" }, cwd, transcript_path: "" };
  expect(judge(call, { ...sandbox, home: "/", tmp: cwd })).toEqual({ input: { file_path: join(cwd, "a.py") } });
});

test("a CLI outside finds no program or module in what the agent can write", () => {
  const { cwd, sandbox } = confined();
  const env = {
    PATH: `${cwd}/bin:bin::/usr/bin`,
    LD_LIBRARY_PATH: cwd,
    NODE_OPTIONS: "--import tsx",
    BASH_ENV: "rc",
    A: cwd,
  };
  expect(outsideEnv({ env, sandbox })).toEqual({ PATH: "/usr/bin", A: cwd });
});

test.for([
  ["codex", ["-s", "read-only"], {}],
  ["codex", ["-c", "sandbox_mode=read-only"], {}],
  ["codex", ["--config=projects.x.trust_level=trusted"], {}],
  ["codex", [], { CODEX_EXEC_SERVER_URL: "none" }],
  ["claude", ["--setting-sources=project"], {}],
  ["claude", ["--permission-mode", "bypassPermissions"], {}],
  ["claude", ["--settings", '{"disableAllHooks":true}'], {}],
  ["claude", [], { CLAUDE_CODE_SHELL_PREFIX: "log" }],
])("%s with %j and %j cannot have a sandbox", async ([agent, args, variables]) => {
  const { env } = new Sandbox();
  const problemOf = { codex: codexProblem, claude: claudeProblem }[agent];
  const lane = newLane("a", agent, "worktree");
  expect(await problemOf(lane, env)).toBeUndefined();
  expect((await problemOf({ ...lane, args }, { ...env, ...variables })).cause).toMatch(/would undo it$/);
});

test("Claude Code takes no settings from a file that the agent can write", () => {
  const { box, cwd, sandbox } = confined();
  const found = (...args: string[]) => writableOption({ lane: { args }, cwd, sandbox });
  expect(found("--mcp-config", "{}", "servers.json")).toContain("--mcp-config servers.json");
  expect(found(`--settings=${box.project}/settings.json`, "--model", "a")).toBeUndefined();
});

test("the scripts of the user's hooks are shown, and no other file that a hook names", () => {
  const box = new Sandbox();
  const command = 'python3 ~/bin/guard.py ~/.ssh/key && "$HOME"/b.sh && /opt/c.js';
  box.write(join(box.home, ".claude/settings.json"), JSON.stringify({ hooks: { Stop: [{ hooks: [{ command }] }] } }));
  expect(claudeScripts(box.env).slice(3)).toEqual([`${box.home}/bin/guard.py`, `${box.home}/b.sh`, "/opt/c.js"]);
});

test("commands see the long outputs that Claude Code saved for their lane, but no transcript of the user's", () => {
  const { box, cwd } = confined();
  const env = { ...box.env, LOOPX_PROJECT: box.project };
  const [folder] = claudeOutputs({ cwd, env });
  expect([folder, existsSync(folder)]).toEqual([expect.stringMatching(/\.claude\/projects\/-.*-home-lane$/), true]);
  expect(claudeOutputs({ cwd: box.project, env })).toEqual([]);
});

test("a link in the lane does not open the user's own Codex folder", () => {
  const { box, cwd } = confined();
  box.write(join(box.home, ".codex/auth.json"), "");
  box.write("sub/file", "");
  symlinkSync(join(box.home, ".codex"), join(cwd, ".codex"));
  symlinkSync(box.home, join(cwd, "sub"));
  expect(codexSettingsFolders({ cwd: join(cwd, "sub"), env: { LOOPX_PROJECT: join(box.project, "sub") } })).toEqual([]);
});

test("a login is copied past a link that the agent left, and one that it renewed is kept", () => {
  const box = new Sandbox();
  const [lane, theirs] = [join(box.folder, "lane"), join(box.home, ".cli")];
  utimesSync(box.write(join(theirs, "login"), "old"), 1, 1);
  mkdirSync(agentHome(lane), { recursive: true });
  symlinkSync(box.project, join(agentHome(lane), ".cli"));
  const copied = () => {
    copyToHome(lane, [theirs, ".cli"], { logins: ["login"] });
    return box.read(join(agentHome(lane), ".cli/login"));
  };
  expect([copied(), existsSync(join(box.project, "login"))]).toEqual(["old", false]);
  box.write(join(agentHome(lane), ".cli/login"), "renewed");
  expect(copied()).toBe("renewed");
});

test("the server for Codex's commands starts nothing for a client without its secret", async () => {
  let starts = 0;
  const server = await serveExec(async () => void starts++);
  const closed = (url: string) =>
    new Promise((resolve) => new WebSocket(url).on("error", () => {}).on("close", resolve));
  await closed(new URL("/", server.url).href);
  const before = starts;
  await closed(server.url);
  await server.close();
  expect([before, starts]).toEqual([0, 1]);
});
