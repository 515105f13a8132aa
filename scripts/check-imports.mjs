// Checks the structure that docs/architecture.md describes: node scripts/check-imports.mjs [ROOT]
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";

/** Lowest first. A folder may import from itself and from those before it. */
const LAYERS = [
  "kernel",
  "system",
  "store",
  "config",
  "sandbox",
  "control",
  "importers",
  "tmux",
  "workspace",
  "guard",
  "extensions",
  "capabilities",
  "agents",
  "runtime",
  "launcher",
  "review",
  "run",
  "maintenance",
  "mcp",
  "tui",
  "cli",
  "library",
  "index.ts",
];
const MOST_FILES = 20;
const UNLIMITED_FOLDER = "src/cli/commands";
const WRITING_LAYERS = ["store", "control", "importers"];
/** Ways to write to a board. An EventEmitter is told apart by `this.emit(`, or by an event name in quotes. */
const WRITES = [
  /(?<!\bthis)\.emit\((?!\s*["'`])/g,
  /\b(?:putRecord|setLive|new Board)\(/g,
  /board[?!]?\s*\.save\(/gi,
  /(?:store|\btx|transaction)[?!]?\s*\.write(?:<[^(]*>)?\(/gi,
];
/** Static, type-only, dynamic and side-effect imports, and re-exports. */
const IMPORT = /(?:from |import\(\s*|^import )"([^"]+)"/gm;

const root = process.argv[2] ?? join(import.meta.dirname, "..");
const layerOf = (file) => LAYERS.indexOf(file.split("/")[1]);

/** Paths relative to the root, in a fixed order. */
function filesIn(folder) {
  if (!existsSync(join(root, folder))) return [];
  return readdirSync(join(root, folder), { withFileTypes: true })
    .filter(({ name }) => name !== "node_modules")
    .flatMap((entry) => (entry.isDirectory() ? filesIn(`${folder}/${entry.name}`) : `${folder}/${entry.name}`))
    .sort();
}

/** Each source file's text. Comment lines are blanked, so line numbers stay right. */
const sources = new Map(
  filesIn("src")
    .filter((file) => /\.tsx?$/.test(file))
    .map((file) => [file, readFileSync(join(root, file), "utf8").replace(/^[ \t]*(?:\/\/|\/\*|\* ).*$/gm, "")]),
);

/** What a file imports: source files by their path, and packages by their name. */
function importsOf(file) {
  const targets = [...sources.get(file).matchAll(IMPORT)].map(([, target]) => {
    if (!target.startsWith(".")) return target;
    const path = relative(root, join(root, dirname(file), target));
    return [".ts", ".tsx"].map((ending) => path.replace(/\.js$/, ending)).find((each) => sources.has(each)) ?? path;
  });
  return [...new Set(targets)];
}

function* layerProblems() {
  for (const file of sources.keys()) {
    if (layerOf(file) < 0) yield `${file} is in no layer; add its folder to scripts/check-imports.mjs.`;
    for (const target of importsOf(file)) {
      const pointsUp = sources.has(target) && layerOf(target) > layerOf(file);
      const isImpure = file.startsWith("src/kernel/") && target.startsWith("node:");
      if (pointsUp || isImpure) yield `${file} must not import ${target}`;
    }
  }
}

/** A depth-first search, which reports one circle for each import that leads back into the current path. */
function* circles() {
  const visited = new Set();
  function* visit(file, path) {
    if (path.includes(file)) yield `Import circle: ${[...path.slice(path.indexOf(file)), file].join(" -> ")}`;
    if (visited.has(file) || !sources.has(file)) return;
    visited.add(file);
    for (const target of importsOf(file)) yield* visit(target, [...path, file]);
  }
  for (const file of sources.keys()) yield* visit(file, []);
}

function* crowdedFolders() {
  const folders = [...filesIn("src"), ...filesIn("tests")].map((file) => dirname(file));
  for (const folder of new Set(folders)) {
    const count = folders.filter((each) => each === folder).length;
    if (count > MOST_FILES && folder !== UNLIMITED_FOLDER)
      yield `${folder} has ${count} files; group them in folders of at most ${MOST_FILES}.`;
  }
}

function* strayWrites() {
  for (const [file, text] of sources) {
    if (WRITING_LAYERS.includes(file.split("/")[1])) continue;
    for (const { 0: call, index } of WRITES.flatMap((pattern) => [...text.matchAll(pattern)])) {
      const line = text.slice(0, index).split("\n").length;
      yield `${file}:${line} writes to the board with ${call.replace(/\s+\./, ".")}…); call a use case in src/control.`;
    }
  }
}

const problems = [...layerProblems(), ...circles(), ...crowdedFolders(), ...strayWrites()];
for (const problem of problems) console.error(problem);
process.exitCode = problems.length > 0 ? 1 : 0;
