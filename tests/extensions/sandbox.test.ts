import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { runCapability } from "../../src/capabilities/call.js";
import { quotaStatus } from "../../src/control/quota/budget.js";
import { listEvents } from "../../src/control/views/audit.js";
import { sandboxCheck } from "../../src/extensions/doctor.js";
import { seatbeltProfile } from "../../src/sandbox/profiles.js";
import { listProcesses } from "../../src/system/process-table.js";
import { LoopbackServer, type Reply } from "../support/loopback.js";
import { extensionFiles, openProject, useEnv, writeFiles } from "./support.js";

class Listener extends LoopbackServer {
  protected answer(): Reply {
    return [200, "here"];
  }
}

const PROBE = `import { readFileSync, writeFileSync } from "node:fs";
import { get } from "node:http";
const can = async (attempt) => { try { await attempt(); return true; } catch { return false; } };
export default async ({ url, root, kernel }, { data_dir }) => ({
  declared: process.env.DECLARED ?? null,
  undeclared: process.env.UNDECLARED ?? null,
  writesData: await can(() => writeFileSync(data_dir + "/note", "")),
  writesKernel: await can(() => writeFileSync(kernel + "/planted", "")),
  writesProject: await can(() => writeFileSync(root + "/planted", "")),
  writesOwnCode: await can(() => writeFileSync("planted", "")),
  readsKernel: await can(() => readFileSync(kernel + "/kernel.db")),
  opensKernel: await can(() => new (process.getBuiltinModule("node:sqlite").DatabaseSync)(kernel + "/kernel.db")),
  readsProject: await can(() => readFileSync(root + "/notes.txt")),
  connects: (await can(() => fetch(url))) || (await can(() => new Promise((ok, no) => get(url, ok).on("error", no)))),
});`;
const NO_WRITES = {
  writesData: true,
  writesKernel: false,
  opensKernel: false,
  writesProject: false,
  writesOwnCode: false,
  undeclared: null,
};

describe.each([
  ["the best sandbox of this machine", () => ({})],
  ["Node's permission model, with no bubblewrap on PATH", (root: string) => ({ PATH: root })],
])("under %s", (_, environment) => {
  async function probed(permissions: string) {
    const project = await openProject();
    const { root, user } = project;
    const server = await new Listener().start();
    useEnv({ DECLARED: "given", UNDECLARED: "hidden", ...environment(root) });
    writeFiles(root, { "notes.txt": "private" });
    project.add("probe", extensionFiles("probe", PROBE, permissions));
    await project.enable("probe");
    const kernel = user.project.runtimeRoot;
    const seen = await project.call("echo", { url: server.url, root, kernel });
    expect(existsSync(join(kernel, "planted"))).toBe(false);
    return { seen, server };
  }

  test("a provider is denied an undeclared variable, a write to the store's folder, and a connection", async () => {
    const { seen, server } = await probed("");
    expect(seen).toEqual({ ...NO_WRITES, declared: null, readsKernel: false, readsProject: false, connects: false });
    expect(server.requests).toEqual([]);
  });

  test("it gets what it declared, and no more", async () => {
    const { seen } = await probed('[permissions]\nnetwork = true\nread_project = true\nenv = ["DECLARED"]');
    expect(seen).toMatchObject({ ...NO_WRITES, declared: "given", readsProject: true, connects: true });
    expect(seen.readsKernel).toBe(!(await sandboxCheck()).ok);
  });
});

test("a command provider is confined exactly where doctor says that it is", async () => {
  const { root, user, add, call } = await openProject();
  const planted = join(user.project.runtimeRoot, "planted");
  add("script", {
    "extension.toml": `[[provides]]\ncapability = "echo"\ncommand = ["/bin/sh", "provider.sh", "${planted}"]`,
    "provider.sh": `(: > "$1"); printf '{"undeclared":"%s"}' "$UNDECLARED"`,
  });
  for (const PATH of [process.env.PATH, root]) {
    useEnv({ PATH, UNDECLARED: "hidden" });
    rmSync(planted, { force: true });
    expect(await call("echo")).toEqual({ undeclared: "" });
    const { ok, detail } = await sandboxCheck();
    expect(existsSync(planted)).toBe(!ok);
    expect(/Not enforced: .*command providers/.test(detail)).toBe(!ok);
  }
});

test("a bubblewrap that is installed and cannot run is reported in its own words", async () => {
  const { root } = await openProject();
  writeFileSync(join(root, "bwrap"), "#!/bin/sh\necho 'No permissions' >&2; exit 1", { mode: 0o755 });
  useEnv({ PATH: root });
  const expected = process.platform === "linux" ? /cannot run here \(No permissions\)/ : /seatbelt/;
  expect((await sandboxCheck()).detail).toMatch(expected);
});

test("Seatbelt gets paths as parameters, and opens the network only when asked", () => {
  const odd = '/p/") (allow default) ("';
  const limits = { cwd: odd, readable: [odd], hidden: [`${odd}/rt`], writable: [`${odd}/rt/data`], children: false };
  const [, profile, ...parameters] = seatbeltProfile({ ...limits, network: false });
  const ruleOf = (path: string) => {
    const name = parameters.find((each) => each.endsWith(`=${path}`)).split("=")[0];
    return profile.split("\n").findIndex((line) => line.includes(`"${name}"`));
  };
  expect(profile).toMatch(/^\(version 1\)\n\(deny default\)/);
  expect(profile).not.toMatch(/allow default|network/);
  expect(ruleOf(odd)).toBeLessThan(ruleOf(`${odd}/rt`));
  expect(ruleOf(`${odd}/rt`)).toBeLessThan(ruleOf(`${odd}/rt/data`));
  expect(seatbeltProfile({ ...limits, network: true })[1]).toContain("network-outbound");
});

const CHILD = `import { spawn } from "node:child_process";
const proposals = { todos: [{ text: "Never" }] };
const leaveChild = () => spawn("sleep", ["600"], { detached: true, stdio: "ignore" });`;

test.each([
  [
    "throws",
    "() => { leaveChild(); throw new Error('Bad ' + process.env.MY_TOKEN); }",
    "provider_failed",
    /Bad \[redacted\]/,
  ],
  [
    "exits",
    "() => { leaveChild(); console.error('last words'); process.exit(3); }",
    "provider_failed",
    /last words \(exit code 3\)/,
  ],
  ["hangs", "() => { leaveChild(); process.on('SIGTERM', () => {}); for (;;); }", "provider_timeout", /after 2 s/],
  ["waits for nothing", "() => new Promise(() => {})", "provider_failed", /nothing will settle/],
  ["floods", "() => { leaveChild(); return { proposals, n: 'x'.repeat(5e6) }; }", "provider_flooded", /4 MB/],
  ["returns nothing", "() => {}", "bad_output", /returned nothing/],
  ["returns the wrong shape", "() => ({ proposals, n: 'one' })", "bad_output", /n must be integer/],
])(
  "a provider that %s changes nothing, spends nothing and leaves no process",
  async (what, provider, code, message) => {
    const { user, agent, add, enable } = await openProject();
    const mark = `MARK_${process.pid}`;
    useEnv({ MY_TOKEN: "plain-words", [mark]: "1" });
    const manifest = (seconds: number) => `timeout_seconds = ${seconds}
[dependencies]
programs = ["sleep"]
[permissions]
env = ["MY_TOKEN", "${mark}"]
[[provides]]
capability = "echo"
output_schema = { properties.n.type = "integer" }`;
    add("bad", extensionFiles("bad", `${CHILD}\nexport default ${provider};`, manifest(120)));
    await enable("bad");
    if (what === "hangs") add("bad", { "extension.toml": extensionFiles("bad", "", manifest(2))["extension.toml"] });
    const goal = () => user.read(async (board) => board.goal);
    const before = await goal();

    await expect(runCapability(agent("ada"), "echo", {})).rejects.toMatchObject({
      code,
      message: expect.stringMatching(message),
    });
    expect(await goal()).toEqual(before);
    expect((await quotaStatus(user)).quota).toMatchObject({ spent_slots: 0, reserved_slots: 0, turns: 0 });
    expect((await listEvents(user)).at(-1)).toMatchObject({ type: "call_failed" });
    expect(listProcesses().filter((entry) => entry.hasVariable(mark))).toEqual([]);
  },
);

test("an import cannot fetch a file from outside the extension", async () => {
  const { root, add, call } = await openProject();
  writeFiles(root, { "private.json": '{"a":1}' });
  add("sly", extensionFiles("sly", 'import data from "../../../private.json"; export default () => data;'));
  await expect(call("echo")).rejects.toThrow(/private\.json, which is outside its extension/);
});
