// Bundles the CLI and the library into dist/. Each command's code is a chunk of its own, loaded only when it runs.
import { execFileSync } from "node:child_process";
import { chmodSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";

const root = join(import.meta.dirname, "..");
const manifest = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));

rmSync(join(root, "dist"), { recursive: true, force: true });
await build({
  absWorkingDir: root,
  entryPoints: { loopx: "src/cli/main.ts", index: "src/index.ts", "provider-host": "src/extensions/host.ts" },
  outdir: "dist",
  chunkNames: "chunks/[name]-[hash]",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20.19",
  minifySyntax: true,
  minifyWhitespace: true,
  external: ["@photostructure/sqlite", "node-pty", "react-devtools-core", "esbuild"],
  define: { "process.env.NODE_ENV": '"production"', LOOPX_VERSION: JSON.stringify(manifest.version) },
  // Bundled CommonJS packages call require for Node's own modules.
  banner: { js: 'const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);' },
  logLevel: "warning",
});
chmodSync(join(root, "dist/loopx.js"), 0o755);

const tsc = join(root, "node_modules/typescript/bin/tsc");
execFileSync(process.execPath, [tsc, "-p", "tsconfig.types.json"], { cwd: root, stdio: "inherit" });
