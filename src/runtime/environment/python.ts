import { readFileSync } from "node:fs";
import { delimiter, dirname, isAbsolute, join } from "node:path";
import { gitFolders, tracksFile } from "../../system/checkout.js";
import { type Env, readIfPresent, writePrivateFile } from "../../system/files.js";
import { shortHash } from "../../system/ids.js";
import { shellLine } from "../../system/shell.js";
import { absolutePaths } from "../../workspace/real-path.js";
import { EDITABLE_FILE } from "../../workspace/virtualenv.js";
import type { Worktree } from "../../workspace/worktree.js";
import { foreignPath, isInstalledTool, namesIn, type Places } from "./places.js";
import { siteCustomize } from "./site-customize.js";

/** The programs of an environment that a validator is likely to start. */
const RUNNERS = /^((python|pypy)[\d.]*|py\.?test|coverage|nose2|nosetests|behave|mypy|pylint|django-admin|flask)$/;

/** The variables with which any Python imports the tree's code in place of an editable install's. */
export function redirectPython(env: Env, tree: Worktree, places: Places): Env {
  if (![tree.own(""), gitFolders(places.checkout).own].some((folder) => tracksFile(folder, ".py"))) return {};
  const folder = tree.own("loopx-python");
  writeIfChanged(join(folder, "sitecustomize.py"), siteCustomize(places));
  const PATH = env.PATH?.split(delimiter).flatMap((bin) =>
    isAbsolute(bin) && hasEditableInstall(dirname(bin), places) ? [wrapRunners(bin, folder), bin] : bin,
  );
  return { PYTHONPATH: [folder, env.PYTHONPATH].filter(Boolean).join(delimiter), PATH: PATH?.join(delimiter) };
}

/** Whether the Python environment at `prefix` imports code from the checkout or from another tree. */
export function hasEditableInstall(prefix: string, places: Places): boolean {
  const lib = join(prefix, "lib");
  const versions = namesIn(lib).filter((name) => /^(python|pypy)/.test(name));
  const sites = versions.flatMap((name) => [join(lib, name, "site-packages"), join(lib, name, "dist-packages")]);
  const files = sites.flatMap((site) =>
    namesIn(site).flatMap((name) => (EDITABLE_FILE.test(name) ? join(site, name) : [])),
  );
  const isProjectCode = (path: string): boolean => {
    const foreign = foreignPath(places, path);
    return foreign !== undefined && !isInstalledTool(foreign);
  };
  return files.some((file) => textOf(file).match(absolutePaths(places.checkout))?.some(isProjectCode));
}

function textOf(file: string): string {
  try {
    return readFileSync(file, "utf8");
  } catch {
    return "";
  }
}

/** A command may replace PYTHONPATH, as in `PYTHONPATH=. pytest`. These scripts put our folder back on it. */
function wrapRunners(bin: string, folder: string): string {
  const wrappers = join(folder, `bin-${shortHash(bin)}`);
  const restore = `export PYTHONPATH=${shellLine([folder])}"\${PYTHONPATH:+:$PYTHONPATH}"`;
  for (const name of namesIn(bin).filter((each) => RUNNERS.test(each)))
    writeIfChanged(join(wrappers, name), `#!/bin/sh\n${restore}\nexec ${shellLine([join(bin, name)])} "$@"\n`, 0o700);
  return wrappers;
}

function writeIfChanged(path: string, content: string, mode?: number): void {
  if (readIfPresent(path) !== content) writePrivateFile(path, content, { mode });
}
