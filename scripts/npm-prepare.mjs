// npm runs this before it packs the package, which it also does to install from a git URL.
import { execFileSync } from "node:child_process";
import { copyFileSync, existsSync, mkdirSync, realpathSync, renameSync, rmSync, unlinkSync } from "node:fs";
import { join } from "node:path";

const root = realpathSync(join(import.meta.dirname, ".."));
const { env } = process;
const run = (program, args, cwd) => execFileSync(program, args, { cwd, stdio: ["ignore", 2, 2] });
const install = (folder, ...flags) =>
  run("npm", ["ci", "--global=false", "--location=project", "--dry-run=false", "--prefix", folder, ...flags], folder);
const remove = (path) => rmSync(path, { recursive: true, force: true, maxRetries: 20 });

// For `npm install --global GIT_URL`, npm passes --global on to the install that should ready its temporary clone.
// So the clone gets no packages, and a link to it replaces the folder into which the dependencies are being unpacked.
const installed = join(env.npm_config_global_prefix ?? "", "lib", "node_modules", "loopx-tui");
if (env._PACOTE_NO_PREPARE_ && existsSync(installed) && realpathSync(installed) === root) {
  unlinkSync(installed);
  const staging = join(installed, ".staging");
  mkdirSync(staging, { recursive: true });
  for (const name of ["package.json", "package-lock.json"]) copyFileSync(join(root, name), join(staging, name));
  remove(join(root, "node_modules"));
  install(root, "--include=dev", "--ignore-scripts");
  install(staging, "--omit=dev", "--include=optional", "--ignore-scripts");
  remove(join(installed, "node_modules"));
  renameSync(join(staging, "node_modules"), join(installed, "node_modules"));
  remove(staging);
}

if (!existsSync(join(root, "node_modules", "typescript"))) install(root, "--include=dev");
run(process.execPath, ["scripts/build.mjs"], root);
