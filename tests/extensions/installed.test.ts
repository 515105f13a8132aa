import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { ROOT, Sandbox } from "../support/sandbox.js";
import { LoopbackWebhook } from "../support/webhook.js";

test("the packed package, with only its own dependencies, runs a new provider and the bundled ones", async () => {
  const box = await new Sandbox({ name: "a project, née 'odd'" }).connect();
  const modules = join(box.folder, "node_modules");
  const installed = join(modules, "loopx-tui");
  mkdirSync(installed, { recursive: true });
  const packed = await box.exec(["npm", "pack", "--ignore-scripts", "--pack-destination", box.folder], { cwd: ROOT });
  await box.exec(["tar", "-xf", join(box.folder, packed.stdout.trim()), "-C", installed, "--strip-components=1"]);
  for (const name of Object.keys(JSON.parse(readFileSync(join(installed, "package.json"), "utf8")).dependencies)) {
    mkdirSync(dirname(join(modules, name)), { recursive: true });
    symlinkSync(join(ROOT, "node_modules", name), join(modules, name));
  }
  const webhook = await new LoopbackWebhook().start();
  const node = async (...args: string[]) => {
    const { code, stdout, stderr } = await box.exec([process.execPath, ...args], { env: webhook.env });
    expect(code, stdout + stderr).toBe(0);
    return stdout;
  };
  const loopx = (...args: string[]) => node(join(installed, "dist", "loopx.js"), ...args);

  const create =
    'import { createExtension } from "loopx-tui"; await createExtension({ name: "mine", capabilityId: "echo" });';
  await node(box.write("create.mjs", create));
  expect(await loopx("capability", "run", "echo", "--input", '{"message":"packed"}')).toContain("packed");
  for (const name of ["github", "lark", "webhook"]) await loopx("extension", "enable", name);
  await loopx("capability", "run", "notice", "--input", '{"message":"Hello"}');
  expect(webhook.messages).toMatchObject([{ message: "Hello" }]);
});
