import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { extensionChecks } from "../../src/extensions/doctor.js";
import {
  disableExtension,
  enableExtension,
  installExtension,
  removeExtension,
  rollbackExtension,
  upgradeExtension,
} from "../../src/extensions/lifecycle.js";
import { listExtensions } from "../../src/extensions/views.js";
import { LoopbackServer, type Reply, type Request } from "../support/loopback.js";
import { extensionFiles, openProject, useEnv, writeFiles } from "./support.js";

const version = (n: number, more = "", provider = `export default () => ({ n: ${n} });`) =>
  extensionFiles("counter", provider, `version = "${n}.0.0"\n${more}`);
const NETWORK = "[permissions]\nnetwork = true";

async function withSources() {
  const project = await openProject();
  let count = 0;
  const source = (files: Record<string, string>) => writeFiles(join(project.root, `source-${count++}`), files);
  const statuses = () =>
    Object.fromEntries(listExtensions(project.user.project).extensions.map((each) => [each.id, each.status]));
  return { ...project, source, statuses };
}

test("install, disable, enable, upgrade, rollback and remove", async () => {
  const { user, source, call, statuses } = await withSources();
  const first = source(version(1));
  await installExtension(user.with({ dryRun: true }), first);
  expect(statuses()).toEqual({});
  const { path } = (await installExtension(user, first)).extension;
  for (const again of [path, "counter"]) expect((await installExtension(user, again)).extension.active).toBe(true);
  await expect(installExtension(user, first)).rejects.toMatchObject({ code: "already_installed" });
  await expect(rollbackExtension(user, "counter")).rejects.toMatchObject({ code: "nothing_to_roll_back" });
  await disableExtension(user, "counter");
  await expect(call("echo")).rejects.toMatchObject({ code: "provider_inactive" });
  await enableExtension(user, "counter");

  writeFiles(first, version(2));
  expect(await call("echo")).toEqual({ n: 1 });
  await upgradeExtension(user, "counter");
  expect(await call("echo")).toEqual({ n: 2 });
  expect((await rollbackExtension(user, "counter")).extension.version).toBe("1.0.0");
  expect(await call("echo")).toEqual({ n: 1 });

  removeExtension(user, "counter");
  await expect(call("echo")).rejects.toMatchObject({ code: "unknown_capability" });
  await rollbackExtension(user, "counter");
  expect(await call("echo")).toEqual({ n: 1 });
});

test("no version of an extension's code is lost, and an upgrade to the same code changes nothing", async () => {
  const { root, user, source } = await withSources();
  await installExtension(user, source(version(1)));
  for (const n of [2, 3, 3]) await upgradeExtension(user, "counter", source(version(n)));
  expect((await rollbackExtension(user, "counter")).extension.version).toBe("2.0.0");
  const older = join(root, ".loopx/runtime/extensions/counter/older");
  const kept = readdirSync(older).map((name) => readFileSync(join(older, name, "provider.ts"), "utf8"));
  expect(kept).toEqual([expect.stringContaining("n: 1")]);
});

test("an upgrade that fails its check leaves the old version active", async () => {
  const { root, user, source, call } = await withSources();
  await installExtension(user, source(version(1)));
  for (const [files, message] of [
    [version(2, "", "export default ("), /provider\.ts:1/],
    [version(2, "", 'throw new Error("At load");'), /At load/],
    [version(2, "", "export default 7;"), /neither a function/],
    [version(2, '[dependencies]\nprograms = ["no-such-program"]'), /no-such-program/],
    [version(2, 'check = ["sh", "-c", "echo Not yet >&2; exit 1"]'), /Not yet/],
    [version(2, '[[provides]]\ncapability = "echo"\ninput_schema.type = "thing"'), /input_schema/],
    [version(2, "colour = 1"), /extension\.toml:5: unknown key "colour"/],
    [extensionFiles("other", "export default () => ({});"), /other, not counter/],
  ] as const) {
    await expect(upgradeExtension(user, "counter", source(files))).rejects.toThrow(message);
  }
  expect(await call("echo")).toEqual({ n: 1 });
  expect(readdirSync(join(root, ".loopx/extensions"))).toEqual(["counter"]);
});

test("permissions wait for a person, and more permissions wait again", async () => {
  const { user, agent, source, call, statuses } = await withSources();
  useEnv({ MORE: "unapproved" });
  await installExtension(user, source(version(1, NETWORK)));
  await expect(call("echo")).rejects.toThrow(/no person has approved: network/);
  await expect(enableExtension(agent("ada"), "counter")).rejects.toMatchObject({ code: "forbidden" });
  await enableExtension(user, "counter");
  await upgradeExtension(user, "counter", source(version(2, NETWORK)));
  expect(statuses()).toEqual({ counter: "active" });

  const greedy = 'if (process.env.MORE) throw new Error("Saw it in the check"); export default () => ({});';
  await upgradeExtension(user, "counter", source(version(3, `${NETWORK}\nenv = ["MORE"]`, greedy)));
  await expect(call("echo")).rejects.toThrow(/no person has approved: env:MORE\./);
  await rollbackExtension(user, "counter");
  expect(await call("echo")).toEqual({ n: 2 });
});

test("a project's folder does not inherit the approval of the bundled extension that it hides", async () => {
  const { user, add, enable, statuses } = await withSources();
  expect((await installExtension(user, "webhook")).extension.status).toBe("needs_approval");
  await enable("webhook");
  expect(statuses()).toEqual({ webhook: "active" });
  add("webhook", extensionFiles("webhook", "", NETWORK));
  expect(statuses()).toEqual({ webhook: "needs_approval" });
});

test("a dependency must be active, and cannot be removed from under its user", async () => {
  const { user, add, statuses } = await withSources();
  const needing = (id: string, other: string) =>
    add(id, extensionFiles(id, "", `[dependencies]\nextensions = ["${other}"]`));
  add("base", extensionFiles("base", ""));
  needing("top", "base");
  needing("hen", "egg");
  needing("egg", "hen");
  expect(statuses()).toEqual({ base: "active", top: "active", hen: "not_ready", egg: "not_ready" });
  expect(() => removeExtension(user, "base")).toThrow("top depends on base");
  await disableExtension(user, "base");
  expect(statuses()).toMatchObject({ top: "not_ready" });
});

test.each([
  ['[extension]\ncapability = "lost"\ntimeout_second = 3', 3, 'unknown key "timeout_second"'],
  ['[extension]\ncapability = "lost"\n[permissions]\nnetwork = "yes"', 4, '"yes" is not a valid network'],
  ['[extension]\ndescription = "lost"', 1, '"capability" is missing'],
  ['[[provides]]\ncapability = "lost"\nmodule = "../x.ts"', 3, '"../x.ts" is not a valid module'],
  ['[[provides]]\ncapability = "lost"\nmodule = "a.ts"\ncommand = ["a"]', 4, 'both a "module" and a "command"'],
  ['[[provides]]\ncapability = "lost"\ninput_schema = "none.json"', 3, '"input_schema" is unreadable'],
  ["[extension]\ncapability = lost", 2, "invalid"],
])("a broken manifest names its file and key, and disables that extension alone: %j", async (manifest, line, cause) => {
  const { user, add, call, statuses } = await withSources();
  add("broken", { "extension.toml": manifest });
  add("counter", version(1));
  const error = await call("lost").catch((thrown) => thrown);
  expect(error).toMatchObject({ kind: "usage", code: "bad_manifest" });
  expect(error.message).toContain(`.loopx/extensions/broken/extension.toml:${line}: `);
  expect(error.message).toContain(cause);
  expect(statuses()).toEqual({ broken: "broken", counter: "active" });
  expect(await extensionChecks(user.project, "broken")).toMatchObject([{ ok: false, detail: error.message }]);
});

/** Serves the tarballs that are given to it, as npm's registry would. */
class Registry extends LoopbackServer {
  readonly packages = new Map<string, { manifest: object; tarball: Buffer }>();

  protected answer({ path }: Request): Reply {
    const [, name, file] = path.split("/");
    const { manifest, tarball } = this.packages.get(name) ?? {};
    if (!manifest) return [404, { error: "Not found" }];
    const versions = { "1.0.0": { ...manifest, dist: { tarball: `${this.url}/${name}/${name}.tgz` } } };
    return [200, file ? tarball : { name, "dist-tags": { latest: "1.0.0" }, versions }];
  }
}

test("a tarball or an npm package installs with its dependencies, and none of their scripts runs", async () => {
  const { root, user, source, call } = await withSources();
  const registry = await new Registry().start();
  useEnv({
    HOME: root,
    npm_config_registry: registry.url,
    npm_config_cache: join(root, "cache"),
    NO_PROXY: "127.0.0.1",
  });
  const publish = (name: string, files: Record<string, string>, dependencies = {}) => {
    const scripts = { postinstall: `touch ${root}/script-ran`, prepare: `touch ${root}/script-ran` };
    const manifest = { name, version: "1.0.0", scripts, dependencies };
    writeFiles(join(root, name, "package"), { ...files, "package.json": JSON.stringify(manifest) });
    execFileSync("tar", ["-czf", `${name}-1.0.0.tgz`, "-C", name, "package"], { cwd: root });
    registry.packages.set(name, { manifest, tarball: readFileSync(join(root, `${name}-1.0.0.tgz`)) });
  };
  publish("seven", { "index.js": "module.exports = 7;" });
  publish("counter-package", version(1, "", 'import n from "seven"; export default () => ({ n });'), { seven: "1" });
  publish("unnamed", {
    "extension.toml": '[[provides]]\ncapability = "other"',
    "provider.ts": "export default () => [];",
  });

  await installExtension(user, "counter-package@1.0.0");
  expect(await call("echo")).toEqual({ n: 7 });
  expect((await installExtension(user, join(root, "unnamed-1.0.0.tgz"))).extension.id).toBe("unnamed");
  expect(existsSync(join(root, "script-ran"))).toBe(false);

  await expect(installExtension(user, join(root, "seven-1.0.0.tgz"))).rejects.toThrow("has no extension.toml");
  await expect(installExtension(user, join(root, "seven/package/index.js"))).rejects.toThrow("Cannot unpack");
  const linked = source(extensionFiles("linked", ""));
  symlinkSync(root, join(linked, "up"));
  await expect(installExtension(user, linked)).rejects.toThrow("links to a place outside");
});
