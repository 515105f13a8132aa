import { existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { foldersUpFrom } from "../../system/checkout.js";
import type { Env } from "../../system/files.js";
import { registeredTrees } from "../../workspace/isolation/registration.js";
import { pathWithin, realPath } from "../../workspace/real-path.js";
import type { Worktree } from "../../workspace/worktree.js";

/** Folders that hold installed tools and not the project's code. Python compiles this too. */
export const TOOL_FOLDER = /^(\..+|node_modules|vendor|site-packages|dist-packages|__pypackages__)$/;

/** A tree, and the other copies of the project that it must not use. All are real paths. */
export interface Places {
  tree: string;
  checkout: string;
  /** Each folder within one of these is a tree. */
  goalFolders: string[];
  /** The home folder is in the checkout, so much that is there is not the project's. */
  holdsHome: boolean;
}

/** A path in the checkout or in another tree. */
export interface Foreign {
  root: string;
  /** From `root`. */
  path: string;
}

export function placesOf({ path, repository }: Worktree, env: Env): Places {
  const tree = realPath(path);
  return {
    tree,
    checkout: repository.top,
    goalFolders: [...new Set([tree, ...registeredTrees(repository)].map(dirname))].sort(),
    holdsHome: Boolean(env.HOME) && pathWithin(repository.top, env.HOME ?? "") !== undefined,
  };
}

/** Undefined for a path in the tree itself, or outside every copy of the project. */
export function foreignPath({ tree, checkout, goalFolders }: Places, given: string): Foreign | undefined {
  if (!/^\/(?!\/)/.test(given) || pathWithin(tree, given) !== undefined) return undefined;
  // The trees come first, since they may be inside the checkout.
  for (const folder of goalFolders) {
    const [name, ...rest] = pathWithin(folder, given)?.split("/") ?? [];
    if (name) return { root: join(folder, name), path: rest.join("/") };
  }
  const path = pathWithin(checkout, given);
  return path === undefined ? undefined : { root: checkout, path };
}

/** The file that marks the virtualenv or conda environment around a path, from `root`. */
export function environmentMark({ root, path }: Foreign): string | undefined {
  // An environment that was made at the top of the checkout owns only its own folders.
  const folders = [...foldersUpFrom(path || ".")].filter((folder) => folder !== "." || /^(bin|lib)(\/|$)/.test(path));
  const marks = folders.flatMap((folder) => [join(folder, "pyvenv.cfg"), join(folder, "conda-meta")]);
  return marks.find((mark) => existsSync(join(root, mark)));
}

export function isInstalledTool(foreign: Foreign): boolean {
  return foreign.path.split("/").some((name) => TOOL_FOLDER.test(name)) || environmentMark(foreign) !== undefined;
}

/** Empty if the folder cannot be read. */
export function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}
