import { lstatSync, readdirSync } from "node:fs";
import { join, relative } from "node:path";
import { resolveCommit } from "../system/git.js";
import { editedPathsIn, Repository } from "./repository.js";

const NOT_WORK = new Set([".git", ".loopx", "node_modules", ".venv", "__pycache__"]);

/** Notes how a folder stands, without changing it. The result tells which paths in it have changed since. */
export async function watchFolder(root: string): Promise<() => Promise<string[]>> {
  const repository = Repository.around(root);
  const look = (): Promise<[Map<string, string>, string | undefined]> =>
    Promise.all([stamps(root, repository), repository && resolveCommit(root, "HEAD")]);
  const [before, oldHead] = await look();
  return async () => {
    const [after, head] = await look();
    const committed = repository && oldHead && head ? await repository.changedPaths(oldHead, head) : [];
    const edited = [...before.keys(), ...after.keys()].filter((path) => before.get(path) !== after.get(path));
    return [...new Set([...edited, ...committed.map((path) => relative(repository?.subfolder ?? "", path))])];
  };
}

async function stamps(root: string, repository: Repository | undefined): Promise<Map<string, string>> {
  const paths = repository
    ? (await editedPathsIn((args) => repository.git(args))).map((path) => join(repository.top, path))
    : filesIn(root);
  return new Map(
    paths.map((path) => {
      const stat = lstatSync(path, { throwIfNoEntry: false });
      return [relative(root, path), `${stat?.size} ${stat?.mtimeMs} ${stat?.mode}`];
    }),
  );
}

function filesIn(folder: string): string[] {
  try {
    return readdirSync(folder, { withFileTypes: true })
      .filter(({ name }) => !NOT_WORK.has(name))
      .flatMap((entry) => (entry.isDirectory() ? filesIn(join(folder, entry.name)) : join(folder, entry.name)));
  } catch {
    // A folder that is gone or closed to us holds no work of ours.
    return [];
  }
}
