// Each package manager downloads a dependency and runs a test inside the sandbox. The registry is on loopback, and is
// named where a user would name their mirror: in the home folder.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { findProgram } from "../../../src/system/files.js";
import { FileServer, laneLog } from "../../support/confined.js";
import { BRANCH, project, runOnce, shellLanes } from "../../support/lanes.js";
import { PASSWORD, postgresForFile } from "../../support/postgres.js";
import { Sandbox } from "../../support/sandbox.js";

type Files = Record<string, string>;

function archive(kind: "tar" | "zip", files: Files): Buffer {
  const { project: cwd, folder } = new Sandbox({ git: false, files });
  const path = join(folder, "archive");
  const zip = "import sys, zipfile\nwith zipfile.ZipFile(sys.argv[1], 'w') as z: [z.write(f) for f in sys.argv[2:]]";
  const [program, ...args] = kind === "tar" ? ["tar", "czf", path] : ["python3", "-c", zip, path];
  execFileSync(program, [...args, ...Object.keys(files)], { cwd });
  return readFileSync(path);
}

const node = (tool: string, flags: string) => (url: string) => {
  const tarball = archive("tar", {
    "package/package.json": '{"name":"dep","version":"1.0.0"}',
    "package/index.js": "",
  });
  const dist = { tarball: `${url}/dep.tgz`, shasum: createHash("sha1").update(tarball).digest("hex") };
  const versions = { "1.0.0": { name: "dep", version: "1.0.0", dist } };
  const manifest = { name: "app", scripts: { test: "node -r dep -e 0" }, dependencies: { dep: "1.0.0" } };
  return {
    served: {
      "/dep": { name: "dep", "dist-tags": { latest: "1.0.0" }, versions, time: { "1.0.0": "2020-01-01T00:00:00Z" } },
      "/dep.tgz": tarball,
    },
    home: {
      ".npmrc": `registry=${url}\nupdate-notifier=false\n//other.invalid/:_authToken=dummy\n`,
      ".config/pnpm/config.yaml": "updateNotifier: false\n",
    },
    files: { "package.json": JSON.stringify(manifest) },
    validate: `${tool} install ${flags} && ${tool} test`,
  };
};

const TOOLS: Record<string, (url: string) => { served: object; home: Files; files: Files; validate: string }> = {
  npm: node("npm", "--no-audit"),
  pnpm: node("pnpm", "--no-frozen-lockfile"),
  uv: (url) => ({
    served: {
      "/files/dep-1.0-py3-none-any.whl": archive("zip", {
        "dep.py": "",
        "dep-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: dep\nVersion: 1.0\n",
        "dep-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "dep-1.0.dist-info/RECORD": "dep.py,,\n",
      }),
      "/simple/dep/": {
        files: [{ filename: "dep-1.0-py3-none-any.whl", url: `${url}/files/dep-1.0-py3-none-any.whl`, hashes: {} }],
      },
    },
    home: { ".config/uv/uv.toml": `index-url = "${url}/simple"\npython-downloads = "never"\n` },
    files: {
      "pyproject.toml": '[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.8"\ndependencies = ["dep"]\n',
    },
    validate: "uv run python -c 'import dep'",
  }),
  cargo: (url) => {
    const manifest = (name: string) => `[package]\nname = "${name}"\nversion = "1.0.0"\nedition = "2021"\n`;
    const crate = archive("tar", { "dep-1.0.0/Cargo.toml": manifest("dep"), "dep-1.0.0/src/lib.rs": "pub fn f() {}" });
    const cksum = createHash("sha256").update(crate).digest("hex");
    const source = `[source.crates-io]\nreplace-with = "mirror"\n[source.mirror]\nregistry = "sparse+${url}/"\n`;
    return {
      served: {
        "/config.json": { dl: `${url}/dl` },
        "/3/d/dep": { name: "dep", vers: "1.0.0", deps: [], cksum, features: {}, yanked: false },
        "/dl/dep/1.0.0/download": crate,
      },
      home: { ".cargo/config.toml": `${source}[build]\ntarget-dir = "shared-target"\n` },
      files: {
        "Cargo.toml": `${manifest("app")}[dependencies]\ndep = "1"\n`,
        "src/lib.rs": "#[test]\nfn t() { dep::f() }",
      },
      validate: "cargo test --lib",
    };
  },
  go: (url) => {
    const module = "module dep.invalid/dep\n";
    const zip = archive("zip", {
      "dep.invalid/dep@v1.0.0/go.mod": module,
      "dep.invalid/dep@v1.0.0/dep.go": "package dep\n",
    });
    const at = "/dep.invalid/dep/@v/v1.0.0";
    return {
      served: { [`${at}.mod`]: module, [`${at}.zip`]: zip, [`${at}.info`]: { Version: "v1.0.0" } },
      home: { ".config/go/env": `GOPROXY=${url}\nGOSUMDB=off\nGOFLAGS=-mod=mod\nCGO_ENABLED=0\nGOTOOLCHAIN=local\n` },
      files: {
        "go.mod": "module app\nrequire dep.invalid/dep v1.0.0\n",
        "main.go": 'package main\nimport _ "dep.invalid/dep"\nfunc main() {}\n',
      },
      validate: "go run .",
    };
  },
  mvn: (url) => {
    const names = (id: string) => `<groupId>t</groupId><artifactId>${id}</artifactId><version>1</version>`;
    const pom = (body: string) =>
      `<project><modelVersion>4.0.0</modelVersion>${body}<packaging>pom</packaging></project>`;
    const mirror = `<mirror><id>m</id><mirrorOf>*</mirrorOf><url>${url}</url></mirror>`;
    return {
      served: { "/t/dep/1/dep-1.pom": pom(names("dep")) },
      home: { ".m2/settings.xml": `<settings><mirrors>${mirror}</mirrors></settings>` },
      files: { "pom.xml": pom(`<parent>${names("dep")}</parent>${names("app")}`) },
      validate: 'MAVEN_OPTS="$MAVEN_OPTS -Duser.home=$HOME" mvn -B -q validate',
    };
  },
};

const CASES = Object.keys(TOOLS).flatMap((tool) => [
  { tool, how: "with no setting" },
  { tool, how: "through the proxy", host: "registry.invalid" },
]);

test.for(CASES)("$tool works $how, and leaves the user's caches alone", async ({ tool, host }, { skip }) => {
  const program = findProgram(tool);
  if (!program) return skip(`${tool} is not on PATH`);
  const registry = await new FileServer().start();
  const { served, home, files, validate } = TOOLS[tool](host ? `http://${host}` : registry.url);
  registry.files = served;
  const ignored = "node_modules\n.venv\ntarget\n";
  const box = await project({
    team: shellLanes(1, `sandbox = true\n${host ? `domains = ["${host}"]` : ""}`),
    validate,
    files: { ...files, ".gitignore": ignored },
  });
  for (const [path, text] of Object.entries(home)) box.write(join(box.home, path), text);
  // As the user's own proxy, the server answers for a host that does not exist.
  if (host) box.env.http_proxy = registry.url;
  box.env.PATH += `:${dirname(program)}`;
  if (tool === "cargo") box.env.RUSTUP_HOME = process.env.RUSTUP_HOME ?? join(homedir(), ".rustup");
  const inHome = () =>
    readdirSync(box.home, { recursive: true }).filter((path) => !/^\.(local|cache$|cache\/loopx)/.test(path));
  const before = inHome();
  await box.loopx("todo", "add", "Work", "--run", `${validate} && touch work`);

  expect((await runOnce(box)).status, laneLog(box, "sh")).toBe("committed");
  expect(registry.seen(/GET .*(\.tgz|\.whl|download|\.zip|\.pom)$/).length).toBeGreaterThan(0);
  expect(laneLog(box, "sh")).not.toContain("The sandbox denied");
  expect(inHome()).toEqual(before);
});

test("pnpm in a subfolder keeps its store out of the tree", async ({ skip }) => {
  const program = findProgram("pnpm");
  if (!program) return skip("pnpm is not on PATH");
  const files = { "web/package.json": "{}", "web/pnpm-lock.yaml": "lockfileVersion: '9.0'\n" };
  const box = await project({ team: shellLanes(1, "sandbox = true"), files });
  box.env.PATH += `:${dirname(program)}`;
  await box.loopx("todo", "add", "Work", "--run", "cd web && pnpm store path > store");
  await runOnce(box);
  expect(box.git("show", `${BRANCH}:web/store`)).toContain(join(box.home, ".cache/loopx"));
});

const server = await postgresForFile();

test("a test uses a database on localhost, and with domains only if that is listed", async () => {
  const query = `psql -w -c 'select 1' '${server.url().replace(/\?.*/, "")}'`;
  const box = await project({ team: shellLanes(1, "sandbox = true\ndomains = []") });
  box.env.PGPASSWORD = PASSWORD;
  await box.loopx("goal", "set", "--max-attempts", "9");
  for (const n of [1, 2, 3]) await box.loopx("todo", "add", `Query ${n}`, "--run", `${query} && touch ${n}`);
  expect((await runOnce(box)).output_tail).toContain(`:${server.port}" to domains`);
  for (const domains of ["", `domains = ["localhost:${server.port}"]`, 'domains = ["localhost"]']) {
    box.write("loopx.toml", shellLanes(1, `sandbox = true\n${domains}`));
    expect((await runOnce(box)).status, laneLog(box, "sh")).toBe("committed");
  }
});

test("on a shared board, the store's password stays outside and loopx still works", async () => {
  const box = new Sandbox({ files: { "loopx.toml": shellLanes(1, "sandbox = true") } });
  box.env.PGPASSWORD = PASSWORD;
  await box.loopx("connect", "--store", server.url(), "--goal-id", "g", "--validate", 'test -z "$PGPASSWORD"');
  await box.loopx("todo", "add", "Work", "--run", 'test -z "$PGPASSWORD" && touch work && loopx todo add Next');
  expect((await runOnce(box)).status).toBe("committed");
  expect((await box.todo(2)).text).toBe("Next");
});
