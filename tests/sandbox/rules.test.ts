import { mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { parseDomain } from "../../src/config/domains.js";
import { newLane } from "../../src/config/team.js";
import { parseTeam } from "../../src/config/team-file.js";
import { openCaches } from "../../src/sandbox/caches.js";
import { denialsIn, describeDenial } from "../../src/sandbox/denials.js";
import { limitsOf } from "../../src/sandbox/limits.js";
import { availableSandbox, confine } from "../../src/sandbox/machine.js";
import { openSandbox } from "../../src/sandbox/open-sandbox.js";
import { accessTo } from "../../src/sandbox/paths.js";
import { FileServer, hasSandbox, reaches } from "../support/confined.js";
import { ROOT, Sandbox } from "../support/sandbox.js";

const laneWith = (keys: string) =>
  parseTeam({ name: "loopx.toml", text: `[[lane]]\nid = "a"\nagent = "shell"\n${keys}\n` }, "/", "/").lanes[0];

test("the keys are read as people type them", () => {
  const keys = `sandbox = true\ndomains = [" API.Example.com ", "[::1]:80"]\nwritable = ["$HOME/a/", "b/**"]`;
  expect(laneWith(keys)).toMatchObject({ domains: ["api.example.com", "[::1]:80"], writable: ["~/a", "b"] });
  expect(laneWith("sandbox = false\ndomains = []")).toMatchObject({ sandbox: false });
});

test.each([
  ['domains = ["example.com"]', "loopx.toml:4: domains has no effect without the sandbox", "sandbox = true"],
  ["sandbox = true\nnetwork = false", "loopx.toml:5: network = false does not limit", "domains = []"],
  ['sandbox = true\ndomains = ["https://example.com/a"]', "is not a host", 'Write "example.com"'],
  ['sandbox = true\ndomains = ["a.example, b.example"]', "is not a host", "each by itself"],
  ['sandbox = true\ndomains = ["a.*.example"]', "is not a host", "*.host"],
  ['sandbox = true\ndomains = ["localhost:70000"]', "is not a host", "host:port"],
  ['sandbox = true\ndomains = ["*"]', "is not a host", "remove domains"],
  ['sandbox = true\nreadable = ["~/.config/*.json"]', "is a pattern", "a file or a folder"],
  ['sandbox = true\nwritable = ["$GOPATH/pkg"]', "only ~ is expanded", "a file or a folder"],
  ['sandbox = true\nwritable = [""]', "an empty entry", "a file or a folder"],
])("%s is refused", (keys, message, hint) => {
  const error = { message: expect.stringContaining(message), hint: expect.stringContaining(hint) };
  expect(() => laneWith(keys)).toThrow(expect.objectContaining(error));
});

function limitsIn(box: Sandbox, lane = {}, env = {}) {
  const [folder, runtimeRoot] = [join(box.home, "tree"), join(box.project, ".loopx", "runtime")];
  for (const each of [folder, runtimeRoot]) mkdirSync(each, { recursive: true });
  const project = { root: box.project, runtimeRoot };
  return limitsOf({
    lane: { ...newLane("a", "shell", "worktree"), ...lane },
    project,
    folder,
    env: { ...box.env, ...env },
  });
}

test("the home folder shows its toolchains, and the settings that hold no login", () => {
  const box = new Sandbox();
  const files = {
    readable: {
      ".nvm/versions/node/v20/lib/node_modules/npm/index.js": "",
      ".cargo/bin/cargo": "",
      ".cargo/config.toml": "[net]\nretry = 5",
      ".docker/bin/docker": "",
      "apps/go/pkg/tool/vet": "",
      "apps/go/src/fmt/print.go": "",
      "apps/go/bin/go": "",
      "apps/linter/lib/node_modules/linter/rules.js": "",
      "settings/go/env": "GOFLAGS=-race",
      "dotfiles/uv.toml": "offline = true",
    },
    hidden: {
      ".ssh/id_dummy": "",
      ".cargo/credentials.toml": "",
      ".docker/config.json": "",
      ".local/share/keyrings/login": "",
      ".m2/settings.xml": "<password>dummy</password>",
      ".config/pip/pip.conf": "index-url = https://me:dummy@index.invalid",
      "lib/notes": "",
      "linked/notes": "",
    },
  };
  const at = (path: string) => join(box.home, path);
  for (const [path, text] of Object.entries({ ...files.readable, ...files.hidden })) box.write(at(path), text);
  const bins = ["bin", ".local/bin", ".cargo/bin", ".docker/bin", "apps/go/bin", "tree/bin"].map(at);
  for (const folder of [...bins, at(".config/uv")]) mkdirSync(folder, { recursive: true });
  symlinkSync(box.write(at("apps/linter/lib/node_modules/linter/cli.js"), "", 0o755), at(".local/bin/linter"));
  symlinkSync(at("dotfiles/uv.toml"), at(".config/uv/uv.toml"));
  symlinkSync(box.write(at("planted/program"), "", 0o755), at("tree/bin/link"));
  symlinkSync(at("linked"), at("bin/folder"));

  const limits = limitsIn(box, {}, { PATH: [...bins, box.home].join(":"), XDG_CONFIG_HOME: at("settings") });
  expect(accessTo(limits, at("planted/program"))).toBe("hidden");
  for (const [access, paths] of Object.entries(files))
    for (const path of Object.keys(paths)) expect([path, accessTo(limits, at(path))]).toEqual([path, access]);
  expect(limits.links).toContainEqual([at(".config/uv/uv.toml"), at("dotfiles/uv.toml")]);
});

test("no key opens the store, and a project that is the home folder does not open that", () => {
  const box = new Sandbox();
  const wide = limitsIn(box, { writable: ["..", "~"] });
  expect(accessTo(wide, join(box.home, "file"))).toBe("writable");
  expect(accessTo(wide, join(box.project, "README.md"))).toBe("readable");
  expect(accessTo(wide, join(box.project, ".loopx/runtime/kernel.db"))).toBe("hidden");
  expect(() => limitsIn(box, { writable: [".loopx/runtime"] })).toThrow("no sandbox may write");
  const atHome = limitsIn(box, {}, { HOME: box.project });
  expect(accessTo(atHome, join(box.project, ".ssh/id_dummy"))).toBe("hidden");
  expect(accessTo(atHome, join(box.project, ".git/objects"))).toBe("readable");
});

test("a denial is told from an ordinary failure", () => {
  const box = new Sandbox();
  const key = box.write(join(box.home, "my key"), "");
  const denied = (line: string, domains?: string[]) => denialsIn(line, limitsIn(box), domains?.map(parseDomain));
  expect(denied("/bin/sh: 1: cannot create /opt/tool/out.log: Read-only file system")).toEqual([
    { key: "writable", entry: "/opt/tool" },
  ]);
  expect(denied(`Error: EROFS: read-only file system, mkdir '${box.home}/.tool'`)).toEqual([
    { key: "writable", entry: `${box.home}/.tool` },
  ]);
  expect(denied(`FileNotFoundError: [Errno 2] No such file or directory: '${key}'`)).toEqual([
    { key: "readable", entry: key },
  ]);
  expect(denied(`cat: ${box.home}/absent: No such file or directory`)).toEqual([]);
  const refused = 'psql: error: connection to server at "localhost" (127.0.0.1), port 5432 failed: Connection refused';
  expect(denied(refused, [])).toEqual([{ key: "domains", entry: "127.0.0.1:5432" }]);
  expect([denied(refused), denied(refused, ["localhost:5432"])]).toEqual([[], []]);
  expect(denied("Error: getaddrinfo EAI_AGAIN db.invalid", [])).toEqual([{ key: "domains", entry: "db.invalid" }]);
});

test.runIf(hasSandbox && process.platform === "linux")("/tmp lasts from one command of a run to the next", async () => {
  const box = new Sandbox();
  const limits = { cwd: "/", readable: ["/"], writable: [], hidden: ["/tmp"], network: false, children: true };
  const argv = confine(await availableSandbox(), { ...limits, temporary: box.home }, ["/bin/sh", "-c"]);
  await box.exec([...argv, "echo kept > /tmp/file"]);
  expect((await box.exec([...argv, "cat /tmp/file"])).stdout).toBe("kept\n");
});

/** A sandbox for a user whose home folder is long, has a space, is reached through a link and is not in /tmp. */
async function awayFromTmp(lane = {}) {
  const base = mkdtempSync("/var/tmp/loopx-home-");
  const home = join(base, "link", `ann lee ${"x".repeat(100)}`);
  mkdirSync(join(base, "disk"));
  symlinkSync("disk", join(base, "link"));
  const [root, folder] = [join(home, "project"), join(home, "lane")];
  for (const path of [root, folder]) mkdirSync(path, { recursive: true });
  const sandbox = await openSandbox({
    lane: { id: "a", ...lane },
    project: { root, runtimeRoot: join(root, "store") },
    env: { HOME: home, PATH: "/usr/bin:/bin" },
    folder,
    hasSharedStore: false,
    onDenial() {},
  });
  onTestFinished(() => sandbox.close().finally(() => rmSync(base, { recursive: true })));
  const box = new Sandbox();
  return { sandbox, home, sh: (line: string) => box.exec([...sandbox.prefix, "/bin/sh", "-c", line]) };
}

const hasBubblewrap = hasSandbox && process.platform === "linux";

test.runIf(hasBubblewrap)("domains work where the home folder is too long for a socket's path", async () => {
  const server = await new FileServer().start();
  const { sh } = await awayFromTmp({ domains: [`localhost:${server.port}`] });
  await sh(reaches(server.port).replace(/^node/, process.execPath));
  expect(server.requests).toHaveLength(1);
});

test.runIf(hasBubblewrap && !ROOT.startsWith("/tmp/"))("$TMPDIR is short, and no denial names it", async () => {
  const { sandbox, sh } = await awayFromTmp();
  expect((await sh("echo $TMPDIR | tee $TMPDIR/file")).stdout).toBe("/tmp\n");
  expect(readdirSync(sandbox.tmp)).toEqual(["file"]);
  sandbox.noteOutput("chown: changing ownership of '/tmp/file': Operation not permitted");
  expect(sandbox.denials).toEqual([]);
});

test.runIf(hasBubblewrap)("a denial names the whole path, in a home folder with a space behind a link", async () => {
  const { sandbox, home } = await awayFromTmp();
  sandbox.noteOutput(`/usr/bin/bash: line 1: ${home}/.one: Read-only file system
/bin/sh: 1: cannot create ${home}/.two: Read-only file system
Read-only file system: '${realpathSync(home)}/.three'
chown: changing ownership of '${home}/lane/file': Operation not permitted`);
  expect(sandbox.denials.map((text) => /add "(.*)"/.exec(text)[1])).toEqual(["~/.one", "~/.two", "~/.three"]);
});

test("Maven's cache is not split at a space in the home folder", () => {
  const box = new Sandbox();
  const { variables } = openCaches({ HOME: join(box.home, "ann lee") }, box.project);
  expect(variables.MAVEN_OPTS).toBeUndefined();
  expect(variables.JAVA_TOOL_OPTIONS).toMatch(/^-Dmaven.repo.local=".*ann lee.*"$/);
});

test.each(["/home/ann", "/home/ann/.ssh"])("the advice to make %s writable warns of its logins", (entry) => {
  const text = describeDenial({ key: "writable", entry }, "a", { home: "/home/ann", checkout: "/code" });
  expect(text).toContain("may hold a login");
});
