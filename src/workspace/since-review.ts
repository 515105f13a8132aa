import { pickOnto } from "./history/replay.js";
import type { Repository } from "./repository.js";

/**
 * What an author has changed between two versions of its work. The first is put on the parent of the second, so that
 * what landed in between is on both sides. Undefined with git before 2.38.
 */
export async function changedBetween(
  repository: Repository,
  [before, after]: [string, string],
  hidden: string[],
): Promise<string | undefined> {
  const { tree } = await pickOnto(repository, `${after}^`, before);
  return tree && repository.patch(["--find-renames", tree, after], hidden);
}
