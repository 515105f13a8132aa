import { renameSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { findProgram } from "../../../src/system/files.js";
import {
  addTodos,
  BRANCH,
  filesAt,
  landed,
  latch,
  project,
  runOnce,
  shellLanes,
  worktree,
} from "../../support/lanes.js";
import { Sandbox } from "../../support/sandbox.js";

/** Skips a test if the program is missing, and else puts it on the sandbox's PATH. */
function needing(name: string) {
  const path = findProgram(name);
  return { test: test.runIf(path), scripts: { [name]: `exec '${path}' "$@"` } };
}
const [lfs, crypt] = [needing("git-lfs"), needing("git-crypt")];

async function expectLanding(box: Sandbox, run: string) {
  await box.loopx("todo", "add", `Work ${landedCount(box)}`, "--run", run);
  const turn = await runOnce(box);
  expect(turn.status, JSON.stringify(turn)).toBe("committed");
}

function landedCount(box: Sandbox): number {
  return box.git("branch", "--list", BRANCH) ? landed(box).length : 0;
}

lfs.test(
  "LFS files are whole in lanes and checks, a new one lands, and git lfs install changes nothing of the user's",
  async () => {
    const team = `setup = "git lfs install --force"\n${shellLanes()}`;
    const box = await project({ team, validate: "grep -q old old.bin && grep -q new new.bin", scripts: lfs.scripts });
    box.git("lfs", "install", "--local");
    box.git("lfs", "track", "*.bin");
    box.write("old.bin", "old\n");
    box.commit("Add a large file");
    const configs = () => [box.read(".git/config"), box.read(join(box.home, ".gitconfig"))];
    const before = configs();
    await expectLanding(
      box,
      'test -z "$(git status --porcelain)" && rm old.bin && git checkout old.bin && grep -q old old.bin && echo new > new.bin && git add -A && git commit -qm Mine',
    );
    expect(box.git("show", `${BRANCH}:new.bin`)).toContain("oid sha256:");
    expect(configs()).toEqual(before);
    await box.loopx("clean");
    await box.loopx("merge");
    expect(box.read("new.bin")).toBe("new\n");
  },
);

crypt.test("git-crypt files are plain in lanes and checks, and land encrypted", async () => {
  const box = await project({ validate: "grep -q plain old.vault && grep -q plain new.vault", scripts: crypt.scripts });
  box.git("crypt", "init");
  box.write(".gitattributes", "*.vault filter=git-crypt diff=git-crypt\n");
  box.write("old.vault", "plain\n");
  box.commit("Add a vault");
  await expectLanding(
    box,
    "rm old.vault && git checkout old.vault && cp old.vault new.vault && git add -A && git commit -qm Mine",
  );
  expect(box.git("cat-file", "blob", `${BRANCH}:new.vault`)).toMatch(/^\0GITCRYPT/);
  await box.loopx("merge");
  expect(box.read("new.vault")).toBe("plain\n");
});

test.for(["--depth=1", "--filter=blob:none"])("a clone made with %s works", async (flag) => {
  const origin = new Sandbox({ files: { "loopx.toml": shellLanes(), file: "1" } });
  origin.write("file", "2");
  origin.commit("Second");
  origin.git("config", "uploadpack.allowFilter", "true");
  const box = new Sandbox({ git: false, files: {} });
  box.git("clone", "-q", flag, `file://${origin.project}`, ".");
  await box.connectInProcess("git log -p");
  await expectLanding(box, "git log -p && git checkout -qb side && git commit -q --allow-empty -m Side && touch a");
  expect(box.git("for-each-ref", "--format=%(subject)", "refs/loopx/saved/")).toBe("Side");
  box.git("fsck", "--no-dangling");
});

test("the tags and history that setup fetches stay for later turns and checks, and are not the user's", async () => {
  const setup = 'setup = "git fetch -q --unshallow --tags"';
  const origin = new Sandbox({ files: { "loopx.toml": `${setup}\n${shellLanes()}` } });
  origin.git("tag", "-am", "One", "v1");
  origin.git("commit", "-q", "--allow-empty", "-m", "Second");
  const box = new Sandbox({ git: false, files: {} });
  box.git("clone", "-q", "--depth=1", `file://${origin.project}`, ".");
  await box.connectInProcess("git describe");
  await expectLanding(box, "touch a; git gc -q --prune=now");
  await expectLanding(box, "git describe > b");
  expect(box.git("show", `${BRANCH}:b`)).toMatch(/^v1-2-g/);
  expect(box.git("for-each-ref", "refs/tags", "refs/loopx/saved")).toBe("");
  expect(box.git("rev-parse", "--is-shallow-repository")).toBe("true");
});

test.for(["--no-sparse-index", "--sparse-index"])(
  "in a sparse checkout (%s), work outside the cone lands, and hidden files stay",
  async (flag) => {
    const box = await project({ files: { "app/x": "", "other/x": "", "third/x": "" }, validate: "test ! -e third" });
    box.git("sparse-checkout", "set", flag, "app");
    await expectLanding(box, 'test ! -e other && test -z "$(git status --porcelain)" && mkdir lib && touch lib/x');
    await expectLanding(box, "git sparse-checkout set other && echo changed > other/x");
    await expectLanding(box, "test -e app/x && test ! -e other && touch app/y");
    expect(filesAt(box)).toEqual(["README.md", "app/x", "app/y", "lib/x", "loopx.toml", "other/x", "third/x"]);
    expect([box.git("show", `${BRANCH}:other/x`), box.git("sparse-checkout", "list")]).toEqual(["changed", "app"]);
  },
);

test("a project in a subfolder is found from its lane, with no variables", async () => {
  const box = new Sandbox({ files: { "app/loopx.toml": shellLanes() } });
  const cwd = join(box.project, "app");
  await box.json(["connect", "--goal-id", "g", "--objective", "Test", "--validate", "test -f prefix"], { cwd });
  await box.json(["todo", "add", "Work", "--run", "git rev-parse --show-prefix > prefix"], { cwd });
  await box.json(["turn", "run-once", "--agent-id", "sh"], { cwd });
  expect(box.git("show", `${BRANCH}:app/prefix`)).toBe("app/");
  const inLane = { cwd: join(worktree(box), "app") };
  expect((await box.json(["todo", "show", "1"], inLane)).todo.status).toBe("done");
  await box.json(["merge"], inLane);
  expect(box.read("app/prefix")).toBe("app/\n");
});

test("git gc --prune=now in the user's repository during a turn and a check loses nothing", async () => {
  const box = await project();
  const [inTurn, inCheck] = [latch(box, "turn"), latch(box, "check")];
  await box.loopx("goal", "set", "--validate", `${inCheck.wait}; git log -p`);
  const run = `echo a > a; git add a; git commit -qm Mine; echo b > b; git add b; ${inTurn.wait}; git commit -qm More && git log -p`;
  await box.loopx("todo", "add", "Work", "--run", run);
  const turn = runOnce(box);
  for (const point of [inTurn, inCheck]) {
    await point.reached();
    box.git("reflog", "expire", "--expire=now", "--all");
    box.git("gc", "-q", "--prune=now");
    point.open();
  }
  expect((await turn).status).toBe("committed");
  expect(filesAt(box)).toEqual(["README.md", "a", "b", "loopx.toml"]);
  box.git("fsck", "--no-dangling");
});

/** The project has the submodule `vendor`, which has the submodule `inner`. */
async function withSubmodules(options: Parameters<typeof project>[0] = {}) {
  const box = await project(options);
  box.git("config", "--global", "protocol.file.allow", "always");
  const [inner, library] = [join(box.folder, "inner"), join(box.folder, "library")];
  for (const path of [inner, library]) box.git("clone", "-q", ".", path);
  box.git("-C", library, "submodule", "add", "-q", inner, "inner");
  box.git("-C", library, "commit", "-qm", "Add inner");
  box.git("submodule", "add", "-q", library, "vendor");
  box.commit("Add a submodule");
  return { box, inner, library };
}

test("submodules are checked out at any depth, have their own state, and can be moved to a newer commit", async () => {
  const team = `setup = "git submodule update --init --recursive"\n${shellLanes()}`;
  const { box, library } = await withSubmodules({ team, validate: "test -f vendor/inner/README.md" });
  box.git("submodule", "deinit", "-q", "vendor");
  const config = box.read(".git/config");
  await expectLanding(box, 'test -z "$(git status --porcelain)" && git -C vendor config mine.x 1 && touch a');
  box.git("-C", library, "commit", "-q", "--allow-empty", "-m", "Newer");
  await expectLanding(box, "! git -C vendor config mine.x && git submodule update --remote vendor");
  expect(box.git("rev-parse", `${BRANCH}:vendor`)).toBe(box.git("-C", library, "rev-parse", "HEAD"));
  expect(box.read(".git/config")).toBe(config);
  expect((await box.loopx("clean")).removed).toEqual([worktree(box)]);
});

test("an agent can add a submodule and remove one, and a commit in a new one is kept", async () => {
  const { box, inner } = await withSubmodules({ validate: "test -f second/README.md" });
  await expectLanding(box, `git submodule add -q ${inner} second`);
  await expectLanding(box, 'test -z "$(git status --porcelain)" && git rm -q vendor');
  expect(filesAt(box)).toEqual([".gitmodules", "README.md", "loopx.toml", "second"]);
  const run = `git submodule add -q ${inner} third && git -C third commit -q --allow-empty -m Mine`;
  await addTodos(box, [{ text: "Unpushed", run }]);
  expect(await runOnce(box)).toMatchObject({ status: "failed", output_tail: "third" });
  const kept = box.git("-C", join(worktree(box), "third"), "for-each-ref", "--format=%(subject)", "refs/loopx/saved");
  expect(kept).toBe("Mine");
});

test("submodules still work once the project has moved with its lanes", async () => {
  const { box } = await withSubmodules({ validate: "git -C vendor/inner log -1" });
  await expectLanding(box, "touch a");
  const cwd = join(box.folder, "deeper");
  renameSync(box.project, cwd);
  renameSync(`${box.project}.lanes`, `${cwd}.lanes`);
  await box.json(["todo", "add", "Moved", "--run", "git -C vendor/inner log -1 && touch b"], { cwd });
  expect((await box.json(["turn", "run-once", "--agent-id", "sh"], { cwd })).status).toBe("committed");
});
