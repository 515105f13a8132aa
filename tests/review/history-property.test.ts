// Landings mixed with all that a user does to their history. LOOPX_TEST_SEEDS=1-200 tries more than the suite does.
import fc from "fast-check";
import { expect, test } from "vitest";
import { unmergedWork } from "../../src/workspace/history/unmerged.js";
import { morning } from "./morning.js";

const [FIRST, LAST = FIRST] = (process.env.LOOPX_TEST_SEEDS ?? "1-5").split("-").map(Number);
const SEEDS = Array.from({ length: LAST - FIRST + 1 }, (_, index) => FIRST + index);
const STEPS = 24;
const SLOTS = Array.from({ length: STEPS }, (_, slot) => `slot ${slot}\n-\n-\n-\n`).join("");

type World = Awaited<ReturnType<typeof morning>> & { step: number; pick<T>(items: T[]): T | undefined };

/** What is in a commit: each todo and each of the user's commits adds one file, and some todos a line in a shared one. */
function contents({ box, files }: Pick<World, "box" | "files">, ref = "main"): string[] {
  return [
    ...files(ref).filter((path) => path !== "shared"),
    ...(box.git("show", `${ref}:shared`).match(/line\d+/g) ?? []),
  ];
}

const isAfterFirst = ({ box }: World) => box.git("rev-list", "--count", "main") !== "1";
const hasBranch = ({ box }: World) => box.git("branch", "--list", "loopx/g") !== "";

/** The user's own git commands. Those that use the integration branch let a lane follow the base first. */
const BY_USER: Record<string, (world: World) => unknown> = {
  commit: ({ commit, step }) => commit({ [`mine${step}`]: `${step}\n` }),
  async gitMerge(world) {
    await world.work();
    if (hasBranch(world)) world.box.git("merge", "--no-edit", world.pick(["--ff", "--no-ff"]), "loopx/g");
  },
  async gitSquash(world) {
    await world.work();
    if (!hasBranch(world)) return;
    world.box.git("merge", "--squash", "loopx/g");
    if (world.box.git("status", "--porcelain")) world.box.git("commit", world.pick(["-mSquashed", "--no-edit"]));
  },
  delete({ box, files, pick }) {
    const path = pick(files().filter((each) => each !== "shared"));
    if (path) box.git("rm", path) && box.commit("Drop a file");
  },
  amend(world) {
    const { box, pick } = world;
    if (!isAfterFirst(world)) return;
    const path = pick(box.git("diff", "--name-only", "--diff-filter=A", "HEAD^", "HEAD").split("\n"));
    if (path) box.git("rm", path);
    box.git("commit", "--amend", "--allow-empty", path ? "--no-edit" : "-mReworded");
  },
  rebase({ box, commit, step }) {
    box.git("switch", "--detach", box.git("rev-list", "--max-parents=0", "main"));
    commit({ [`upstream${step}`]: `${step}\n` }, "Upstream");
    tryGit(box, "rebase", "HEAD", "main");
    box.git("switch", "main");
  },
  revert(world) {
    const id = world.pick(world.box.git("rev-list", "--no-merges", "--min-parents=1", "main").split("\n"));
    if (id) tryGit(world.box, "revert", "--no-edit", id);
  },
  reset: (world) => isAfterFirst(world) && world.box.git("reset", "--hard", "HEAD^"),
};

function tryGit(box, command: string, ...args: string[]): void {
  try {
    box.git(command, ...args);
  } catch {
    // With nothing to commit, there is nothing to abort either.
    if (box.git("status").includes(`git ${command} --abort`)) box.git(command, "--abort");
  }
}

const BY_LOOPX = [
  "land",
  "land",
  "land",
  "land",
  "land",
  "follow",
  "merge",
  "merge",
  "squash",
  "only",
  "undo",
  "dropBranch",
];

test.for(SEEDS)("seed %i: nothing removed returns, no todo is there twice, and no done work is lost", async (seed) => {
  const base = await morning({ files: { shared: SLOTS } });
  const { box } = base;
  const move = fc.record({ name: fc.constantFrom(...BY_LOOPX, ...Object.keys(BY_USER)), choice: fc.nat(1000) });
  const moves = fc.sample(fc.noBias(move), { seed, numRuns: STEPS });
  const story: string[] = [];
  const landed = new Map<string, string[]>();
  /** What must not be in main, and what may be missing from it. */
  const [removed, excused] = [new Set<string>(), new Set<string>()];

  const merge = async (input = {}) => {
    const before = contents(base);
    await base.merge(input).catch((error) => {
      if (error.code !== "nothing_to_merge") throw error;
    });
    const after = contents(base);
    expect(
      after.filter((item) => removed.has(item)),
      `returned after ${story}`,
    ).toEqual([]);
    expect(
      before.filter((item) => !after.includes(item) && !excused.has(item)),
      `lost after ${story}`,
    ).toEqual([]);
    const changes = box.git("log", "--format=%B", "main").match(/^Loopx-Change: .*/gm) ?? [];
    expect(changes, `twice after ${story}`).toEqual([...new Set(changes)]);
  };

  for (const [step, { name, choice }] of moves.entries()) {
    const world = { ...base, step, pick: (items) => items[choice % items.length] };
    story.push(name);
    const unmerged = async () =>
      (await unmergedWork(base.user)).todos.filter(({ isRevert }) => !isRevert).map(({ todo_id }) => todo_id);
    if (name === "land") {
      const edit = choice % 2 ? `; sed 's/^slot ${step}$/line${step}/' shared > new; mv new shared` : "";
      landed.set(await base.land(`echo ${step} > work${step}${edit}`), [
        `work${step}`,
        ...(edit ? [`line${step}`] : []),
      ]);
    } else if (name === "follow") await base.work();
    else if (name === "merge" || name === "squash") await merge({ squash: name === "squash" });
    else if (name === "only") {
      const id = world.pick(await unmerged());
      if (id) await merge({ only: [id], squash: choice % 3 === 0 });
    } else if (name === "undo") {
      const id = world.pick([...landed.keys()].filter((each) => landed.get(each).every((item) => !excused.has(item))));
      if (id) await base.revert(id);
      for (const item of landed.get(id) ?? []) excused.add(item);
      for (const item of landed.get(id) ?? []) if (!contents(base).includes(item)) removed.add(item);
    } else if (name === "dropBranch") {
      for (const id of await unmerged()) for (const item of landed.get(id)) excused.add(item) && removed.add(item);
      if (hasBranch(world)) box.git("branch", "-D", "loopx/g");
    } else {
      const before = contents(base);
      await BY_USER[name](world);
      const after = contents(base);
      if (name.startsWith("git"))
        expect(
          after.filter((item) => removed.has(item)),
          `returned after ${story}`,
        ).toEqual([]);
      for (const item of before) if (!after.includes(item)) excused.add(item) && removed.add(item);
      for (const item of after) removed.delete(item);
    }
  }

  if (seed % 2) await base.work();
  await merge();
  await base.work();
  const final = contents(base);
  const items = [...landed.values()].flat();
  expect(
    items.filter((item) => !excused.has(item) && !final.includes(item)),
    `not merged after ${story}`,
  ).toEqual([]);
  expect(await base.unmerged(), `left after ${story}`).toEqual([]);
  if (hasBranch({ ...base, step: 0, pick: () => undefined })) expect(contents(base, "loopx/g")).toEqual(final);
  const onRefs = box.git("log", "--glob=refs/*", "--format=", "--name-only", "--diff-filter=A").split("\n");
  expect(
    items.filter((item) => item.startsWith("work") && !onRefs.includes(item)),
    `on no ref after ${story}`,
  ).toEqual([]);
});
