import { spawnSync } from "node:child_process";
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { isolatedEnv } from "../../../src/runtime/checks/environment.js";
import type { LaneContext } from "../../../src/runtime/types.js";
import type { Env } from "../../../src/system/files.js";
import type { Worktree } from "../../../src/workspace/worktree.js";
import { Sandbox } from "../../support/sandbox.js";
import { makeLinks, treeOf } from "../../support/trees.js";

function isolate(box: Sandbox, tree: Worktree, env: Env, purpose: "check" | "agent" = "check", sandbox = false): Env {
  const session = { goalId: "g", project: { runtimeRoot: join(box.project, ".loopx") } };
  const log = { say: (_: string, notice: string) => expect.fail(notice) };
  const lane = { id: "w", sandbox };
  return isolatedEnv({ env: { ...box.env, ...env }, session, lane, log } as unknown as LaneContext, tree, purpose);
}

test("variables lead to the tree, except for tools and data that it lacks", async () => {
  const box = new Sandbox({ name: "my project", files: { "app/src/a.js": "", ".claude/settings.json": "" } });
  const tree = await treeOf(box, { folder: ".trees/g/_check-1", subfolder: "app" });
  const other = await treeOf(box, { folder: ".trees/h/lane" });
  const [mine, own] = [box.project, tree.path];
  for (const path of ["env/pyvenv.cfg", ".venv/pyvenv.cfg", `${own}/.venv/pyvenv.cfg`, "data/db"]) box.write(path, "");
  makeLinks(box.folder, { alias: mine });
  const tools = ["env/bin", "node_modules/.bin", "vendor/bin", ".tools", ".loopx/lanes/g/w/bin"];
  const cases: [name: string, given: string, wanted?: string][] = [
    ["NODE_PATH", `${mine}/app/src:/usr/lib:${mine}/deleted`, `${own}/app/src:/usr/lib:${own}/deleted`],
    ["RUBYLIB", `${box.folder}/alias/app:${other.path}/app:${own}/app`, `${own}/app:${own}/app:${own}/app`],
    ["PATH", tools.map((path) => join(mine, path)).join(":")],
    ["VIRTUAL_ENV", `${mine}/.venv`, `${own}/.venv`],
    ["CONDA_PREFIX", `${mine}/env`],
    ["APP_ROOT", mine, own],
    ["SOURCES", `${mine}/app/src/`, `${own}/app/src/`],
    ["DATA_DIR", `${mine}/data`],
    ["SIBLING", `${mine}.old/app`],
    ["URL", "https://example.invalid/app"],
    ["LOOPX_PROJECT", `${mine}/app`],
    ["CLAUDE_CONFIG_DIR", `${mine}/.claude`],
    ["PYTHONPATH", ""],
  ];
  const env = isolate(box, tree, Object.fromEntries(cases.map(([name, given]) => [name, given])));
  for (const [name, given, wanted = given] of cases) expect(env[name], name).toBe(wanted);
  expect(isolate(box, tree, { PATH: `${mine}/bin:/bin` }, "agent").PATH).toBe(`${own}/bin:${mine}/bin:/bin`);
  const home = { HOME: mine, PATH: `${mine}/go/bin`, TOOL_HOME: `${mine}/.claude`, NODE_PATH: `${mine}/app` };
  expect(isolate(box, tree, home)).toMatchObject({ ...home, NODE_PATH: `${own}/app` });
});

test("a sandbox hides the signing key, so git does not sign there", async () => {
  const box = new Sandbox();
  box.git("config", "commit.gpgsign", "true");
  const tree = await treeOf(box);
  const signs = async (sandbox: boolean) => {
    const env = isolate(box, tree, {}, "agent", sandbox);
    return (await box.exec(["git", "config", "commit.gpgsign"], { cwd: tree.path, env })).stdout;
  };
  expect([await signs(false), await signs(true)]).toEqual(["true\n", "false\n"]);
});

test("node loads the tree's code through NODE_PATH and NODE_OPTIONS", async () => {
  const box = new Sandbox({ files: { "lib/a.js": "console.log(__dirname)", "hook.js": "console.log(__dirname)" } });
  const tree = await treeOf(box);
  const given = { NODE_PATH: `${box.project}/lib`, NODE_OPTIONS: `--require=${box.project}/hook.js` };
  const { stdout } = await box.exec(["node", "-e", "require('a')"], { env: isolate(box, tree, given) });
  expect(stdout).toBe(`${tree.path}\n${tree.path}/lib\n`);
});

const FINDER = (source: string): string => `
import importlib.util, os, sys
MAPPING = {"shop": "${source}/shop", "gone": "${source}/gone"}
class Finder:
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        for file in [MAPPING[name] + end for end in ("/__init__.py", ".py") if name in MAPPING]:
            if os.path.exists(file):
                return importlib.util.spec_from_file_location(name, file)
sys.meta_path.append(Finder)
`;
const REDIRECTOR = (source: string): string => `
import importlib.util, sys
class Finder:
    _redirections = {"shop": "${source}/shop/__init__.py", "gone": "${source}/gone.py"}
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        if name in cls._redirections:
            return importlib.util.spec_from_file_location(name, cls._redirections[name])
sys.meta_path.append(Finder)
`;
const REPORT = `
import importlib.util, shop, shop._version, sitecustomize
print(shop.__file__, importlib.util.find_spec("gone"), importlib.util.find_spec("shop.version"), sitecustomize.OWN)`;

test("every kind of editable install imports the tree's code, and nothing that its commit deleted", async () => {
  const modules = ["shop/__init__.py", "shop/version.py", "gone.py"];
  const files = Object.fromEntries(modules.map((path) => [`src/${path}`, ""]));
  const box = new Sandbox({ files: { ...files, ".gitignore": "_version.py\n" } });
  const [tree, other] = [await treeOf(box), await treeOf(box, { folder: "../lanes/g/other" })];
  for (const path of modules.slice(1)) rmSync(join(tree.path, "src", path));
  const [source, venv, strict] = ["src", "env", "build/__editable__.shop-1"].map((path) => join(box.project, path));
  box.write("src/shop/_version.py", "");
  box.write("../own/sitecustomize.py", "OWN = 'ran'");
  makeLinks(strict, Object.fromEntries(modules.map((path) => [path, join(source, path)])));
  expect(await box.exec(["python3", "-m", "venv", "--without-pip", venv])).toMatchObject({ code: 0 });
  const site = join(venv, "lib", readdirSync(join(venv, "lib"))[0], "site-packages");
  const given = { PATH: `${venv}/bin:${box.env.PATH}`, PYTHONPATH: join(box.folder, "own") };
  const run = (line: string) => box.exec(["sh", "-c", line, REPORT], { cwd: tree.cwd, env: isolate(box, tree, given) });
  const wanted = { stdout: `${tree.path}/src/shop/__init__.py None None ran\n`, stderr: "" };

  box.write(`${site}/__editable___shop_1_finder.py`, FINDER(source));
  box.write(`${site}/_editable_impl_shop.py`, REDIRECTOR(source));
  const lines = [
    source,
    `${other.path}/src`,
    strict,
    "import __editable___shop_1_finder",
    "import _editable_impl_shop",
  ];
  for (const line of lines) {
    box.write(`${site}/shop.pth`, `${line}\n`);
    expect(await run(`${venv}/bin/python -c "$0"`), line).toMatchObject(wanted);
  }
  expect(await run(`PYTHONPATH=${box.folder}/own python3 -c "$0"`)).toMatchObject(wanted);

  box.write(`${site}/shop.pth`, `${source}\n`);
  box.write("src/shop.egg-info/PKG-INFO", "Name: shop\nVersion: 7\n");
  expect((await run(`python3 -c "import importlib.metadata as m; print(m.version('shop'))"`)).stdout).toBe("7\n");
});

test("a check gets its own cargo build folder in place of a shared one", async () => {
  const box = new Sandbox();
  const tree = await treeOf(box);
  const [target, build] = [tree.own("loopx-cargo-target-dir"), tree.own("loopx-cargo-build-dir")];
  const folders = (env: Env, purpose?: "agent"): unknown[] => {
    const { CARGO_TARGET_DIR, CARGO_BUILD_BUILD_DIR } = isolate(box, tree, env, purpose);
    return [CARGO_TARGET_DIR, CARGO_BUILD_BUILD_DIR];
  };
  expect(folders({})).toEqual([undefined, undefined]);
  expect(folders({ CARGO_TARGET_DIR: "out" })).toEqual(["out", undefined]);
  expect(folders({ CARGO_TARGET_DIR: `${box.folder}/t` }, "agent")).toEqual([`${box.folder}/t`, undefined]);
  expect(folders({ CARGO_TARGET_DIR: `${box.folder}/t`, CARGO_BUILD_BUILD_DIR: "../b" })).toEqual([target, build]);
  expect(folders({ CARGO_BUILD_TARGET_DIR: `${box.project}/target` })).toEqual([target, undefined]);
  box.write(`${box.home}/.cargo/config.toml`, '[build]\ntarget-dir = "t"\nbuild-dir = "{cargo-cache-home}/b"\n');
  expect(folders({})).toEqual([target, build]);
  box.write(`${tree.path}/.cargo/config.toml`, 'build = { target-dir = "t", build-dir = "{workspace-root}/b" }\n');
  expect(folders({})).toEqual([undefined, undefined]);
});

// The toolchain's own folder, since rustup's proxies need the real home folder.
const rust = spawnSync("rustc", ["--print", "sysroot"], { encoding: "utf8" }).stdout?.trim();

test.runIf(rust)("a newer build of the checkout does not make the tree's broken code pass cargo check", async () => {
  const manifest = '[package]\nname = "k"\nversion = "0.1.0"\nedition = "2021"\n';
  const box = new Sandbox({ files: { "Cargo.toml": manifest, "src/lib.rs": "pub fn n() {}\n" } });
  const tree = await treeOf(box);
  box.write(`${tree.path}/src/lib.rs`, "pub fn n(\n");
  const env = { CARGO_TARGET_DIR: `${box.folder}/target`, PATH: `${rust}/bin:${box.env.PATH}` };
  const cargo = ["cargo", "check", "--offline"];
  expect(await box.exec(cargo, { env })).toMatchObject({ code: 0 });
  expect((await box.exec(cargo, { cwd: tree.cwd, env: isolate(box, tree, env) })).stderr).toContain("unclosed");
});
