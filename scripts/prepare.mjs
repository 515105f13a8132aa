// Gets a fresh clone ready for `npm start` and `npm test`: tmux and git, the packages, and the build.
// Its arguments are more folders whose packages to install.
import { spawnSync } from "node:child_process";
import { statSync } from "node:fs";
import { join } from "node:path";

const root = join(import.meta.dirname, "..");
const has = (program) => spawnSync("sh", ["-c", 'command -v "$1"', "sh", program]).status === 0;
const run = ([program, ...args]) => spawnSync(program, args, { cwd: root, stdio: ["ignore", 2, 2] }).status === 0;

function fail(message) {
  console.error(message);
  process.exit(1);
}

const [major, minor] = process.versions.node.split(".").map(Number);
if (major < 20 || (major === 20 && minor < 19)) fail(`loopx needs Node 20.19 or later; this is ${process.version}.`);

const INSTALLERS = [
  ["brew", "install"],
  ["apt-get", "install", "-y"],
  ["dnf", "install", "-y"],
  ["pacman", "-S", "--noconfirm"],
  ["apk", "add"],
];

// The tests run the example runner, which needs jq.
const programs = process.env.npm_lifecycle_event === "test" ? ["tmux", "git", "jq"] : ["tmux", "git"];
const missing = programs.filter((program) => !has(program));
if (missing.length > 0) {
  const installer = INSTALLERS.find(([program]) => has(program));
  if (!installer) fail(`Install ${missing.join(" and ")} with your system's package manager, and run this again.`);
  const sudo = installer[0] === "brew" || process.getuid() === 0 ? [] : ["sudo", "-n"];
  if (installer[0] === "apt-get") run([...sudo, "apt-get", "update"]);
  if (!run([...sudo, ...installer, ...missing])) {
    fail(`loopx needs ${missing.join(" and ")}. Run: ${[...sudo.slice(0, 1), ...installer, ...missing].join(" ")}`);
  }
}

const changedAt = (path) => statSync(join(root, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;
for (const folder of [".", ...process.argv.slice(2)]) {
  if (changedAt(`${folder}/node_modules/.package-lock.json`) >= changedAt(`${folder}/package-lock.json`)) continue;
  if (!run(["npm", "ci", "--include=dev", "--prefix", folder])) fail("npm ci failed; its output is above.");
}
if (!run([process.execPath, "scripts/build.mjs"])) fail("The build failed; its output is above.");
