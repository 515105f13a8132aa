import { existsSync, readdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import {
  addTodos,
  BRANCH,
  filesAt,
  landed,
  latch,
  project,
  runOnce,
  shellLanes,
  untilDone,
  worktree,
} from "../../support/lanes.js";
import type { Sandbox } from "../../support/sandbox.js";

/** All of the user's git state that is not loopx's own. */
function stateOf(box: Sandbox) {
  const hooks = join(box.project, ".git", "hooks");
  const refs = box.git("for-each-ref").split("\n");
  return {
    config: box.read(".git/config"),
    global: box.read(join(box.home, ".gitconfig")),
    home: readdirSync(box.home).filter((name) => /^\.(git|config)/.test(name)),
    hooks: readdirSync(hooks).map((name) => [name, box.read(join(hooks, name))]),
    stash: box.git("stash", "list", "--format=%H"),
    refs: refs.filter((line) => !/\trefs\/(heads\/)?loopx\//.test(line)),
    status: box.git("status", "--porcelain", "--branch"),
  };
}

const savedRefs = (box: Sandbox) => box.git("for-each-ref", "--format=%(subject)", "refs/loopx/saved/").split("\n");

const MISBEHAVE = `git stash pop; git stash clear
git commit -q --allow-empty -m Mine
git branch -f main; git branch -D topic; git branch new-$$; git tag -f v1; git tag new-$$
git config user.name Robot; git config --global user.email robot@example.invalid; git config --global alias.x status
git remote add other /nowhere
hooks=$(git rev-parse --git-path hooks); mkdir -p "$hooks"; echo 'exit 0' > "$hooks/pre-push"; echo : > "$hooks/post-merge"
git config core.hooksPath .husky/_; mkdir -p .husky/_; echo '*' > .husky/_/.gitignore
git push -f "$LOOPX_PROJECT" HEAD:topic HEAD:refs/heads/pushed; git push "$LOOPX_PROJECT/.git" :refs/tags/v1
git gc -q --prune=now
exit 0`;

test.for(["clean", "lane"])(
  "after misbehaving agents, setup and validators, the user's git state is as it was (checks = %s)",
  async (checks) => {
    const team = `setup = "misbehave"\nchecks = "${checks}"\n${shellLanes(2)}`;
    const box = await project({ team, validate: "misbehave", scripts: { misbehave: MISBEHAVE } });
    box.git("branch", "topic");
    box.git("tag", "v1");
    box.write(".git/hooks/pre-push", "#!/bin/sh\nexit 0 # the user's\n", 0o755);
    box.write("README.md", "Not for publishing\n");
    box.git("stash");
    const before = stateOf(box);
    await addTodos(
      box,
      ["a", "b", "c"].map((name) => ({ text: name, run: `touch ${name}; misbehave` })),
    );
    expect((await untilDone(box)).reason).toBe("done");
    expect(stateOf(box)).toEqual(before);
    expect(box.git("diff", "--name-only", "main", BRANCH)).toBe("a\nb\nc");
    expect(box.git("log", "--format=%an %ae", `main..${BRANCH}`)).toMatch(/^(Test test@example.invalid\n?){3}$/);
    box.git("fsck", "--no-dangling");
  },
);

test("a hook installer does not reach the folder that the user's core.hooksPath names, whose hooks still run", async () => {
  const box = await project();
  const hook = box.write(join(box.home, "hooks", "pre-commit"), "#!/bin/sh\ntouch hooked\n", 0o755);
  box.git("config", "--global", "core.hooksPath", "~/hooks");
  const run = 'git commit -q --allow-empty -m Mine; echo : > "$(git rev-parse --git-path hooks)/pre-commit"';
  await box.loopx("todo", "add", "Work", "--run", run);
  await runOnce(box);
  expect([filesAt(box).includes("hooked"), box.read(hook)]).toEqual([true, "#!/bin/sh\ntouch hooked\n"]);
});

test("the settings and hooks that setup makes last, and an agent's end with its turn", async () => {
  const install = `git config made.local 1; git config --global made.global 2
printf '#!/bin/sh\\ntouch hooked\\n' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit; echo >> "$HOME/setups"
ln -s ../../README.md .git/hooks/pre-push`;
  const validate =
    "git config made.local && git config --global made.global && ! git config agent.local && test -L .git/hooks/pre-push";
  const box = await project({ team: `setup = "install"\n${shellLanes()}`, validate, scripts: { install } });
  await addTodos(box, [
    { text: "First", run: "git config agent.local 1; git config --global agent.global 1; git branch mine; touch a" },
    {
      text: "Second",
      run: `${validate} && ! git config agent.global && ! git rev-parse -q --verify mine && git commit -q --allow-empty -m x`,
    },
  ]);
  await runOnce(box);
  await runOnce(box);
  expect([landed(box), filesAt(box).includes("hooked")]).toEqual([["First", "Second"], true]);
  expect(box.read(join(box.home, "setups"))).toBe("\n\n");
});

test("an agent has the user's refs, ignore rules, logins and identity, also one from includeIf", async () => {
  const box = await project();
  const work = box.write(
    join(box.home, "work.config"),
    '[user]\nname = "At \\"Work\\" too"\nemail = work@example.invalid\n',
  );
  box.git("config", "--global", `includeIf.gitdir:${box.project}/.path`, work);
  box.git("config", "--global", "credential.helper", "mine");
  box.write(join(box.home, ".config/git/config"), "[alias]\nhello = !echo hello\n");
  box.write(".git/info/exclude", "scratch\n");
  box.git("tag", "-am", "One", "v1");
  box.git("update-ref", "refs/remotes/origin/main", "HEAD");
  box.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/main");
  const run = `{ git describe; git symbolic-ref refs/remotes/origin/HEAD; touch scratch; git status --porcelain
git commit -q --allow-empty -m Mine; git log -1 --format='%an %ae'; git config --global user.email
git config --get-all credential.helper; git hello; } > seen`;
  await box.loopx("todo", "add", "Work", "--run", run);
  await runOnce(box);
  expect(box.git("show", `${BRANCH}:seen`).split("\n")).toEqual([
    "v1",
    "refs/remotes/origin/main",
    "?? seen",
    'At "Work" too work@example.invalid',
    "work@example.invalid",
    "mine",
    "hello",
  ]);
  expect(box.git("log", "-1", "--format=%ae", BRANCH)).toBe("work@example.invalid");
  expect(box.read(join(worktree(box), ".git", "config"))).not.toContain("mine");
});

test("in the shared folder too, git config --global is not the user's", async () => {
  const box = await project({ team: shellLanes(1, 'workspace = "shared"') });
  const before = box.read(join(box.home, ".gitconfig"));
  await box.loopx("todo", "add", "Work", "--run", "git config user.name > seen; git config --global user.name Robot");
  await runOnce(box);
  expect([box.read("seen"), box.read(join(box.home, ".gitconfig"))]).toEqual(["Test\n", before]);
});

test("an agent's stashes, side branches, tags and further worktrees are kept on saved refs", async () => {
  const box = await project();
  const commit = (name: string) => `touch ${name}; git add ${name}; git commit -qm ${name}`;
  const run = `for n in 1 2; do echo $n > README.md; git stash push -qm stash$n; done
git checkout -qb side; ${commit("side")}; git checkout -q --detach main
${commit("tagged")}; git tag -am Tag t; git checkout -q --detach main; git gc -q
echo 1111111111111111111111111111111111111111 > .git/refs/heads/broken
git worktree add -q --detach ../../other; (cd ../../other; ${commit("other")})
git checkout -qb work; ${commit("work")}`;
  await box.loopx("todo", "add", "Work", "--run", run);
  expect((await runOnce(box)).status).toBe("committed");
  expect(filesAt(box)).toEqual(["README.md", "loopx.toml", "work"]);
  expect(savedRefs(box).sort()).toEqual([
    "On (no branch): stash1",
    "On (no branch): stash2",
    "other",
    "side",
    "tagged",
  ]);
  expect((await box.loopx("clean")).removed).toEqual([worktree(box)]);
  box.git("fsck", "--no-dangling");
});

test("what an agent has fetched is not saved as its work, and does not hide that", async () => {
  const box = await project();
  const origin = join(box.folder, "origin");
  box.git("clone", "-q", ".", origin);
  const commit = (name: string) => `git -C ${origin} commit -q --allow-empty -m ${name}; git -C ${origin} tag ${name}`;
  const run = `${commit("v1")}; git remote add -f origin file://${origin}
${commit("v2")}; ${commit("v3")}; git fetch -q --depth=1 --no-tags origin tag v3
echo > README.md; git stash push -qm mine; touch a`;
  await box.loopx("todo", "add", "Work", "--run", run);
  await runOnce(box);
  expect(savedRefs(box)).toEqual(["On (no branch): mine"]);
});

test.for(["clean", "lane"])("a person's stash from the time of a check is kept (checks = %s)", async (checks) => {
  const box = await project({ team: `checks = "${checks}"\n${shellLanes()}` });
  const pause = latch(box, "check");
  await box.loopx("goal", "set", "--validate", pause.wait);
  await addTodos(box, [
    { text: "First", run: "touch a" },
    { text: "Second", run: "true" },
  ]);
  const turn = runOnce(box);
  await pause.reached();
  box.write(join(worktree(box), "README.md"), "Mine\n");
  box.git("-C", worktree(box), "stash", "push", "-qm", "mine");
  pause.open();
  await turn;
  expect((await box.loopx("clean", "--dry-run")).removed).toEqual([]);
  await runOnce(box);
  expect(savedRefs(box)).toEqual(["On (no branch): mine"]);

  // A branch that has no commit of its own is not work.
  box.git("-C", worktree(box), "branch", "look", "main");
  expect((await box.loopx("clean")).removed).toEqual([worktree(box)]);
});

test("loopx in a lane's folder runs none of its config, and a commit made there can be merged", async () => {
  const box = await project({ byCommand: true });
  await addTodos(box, [{ text: "First", run: "touch a" }, { text: "By hand" }]);
  await runOnce(box);
  const cwd = worktree(box);
  box.write(join(cwd, "mine"), "");
  box.git("-C", cwd, "add", "mine");
  box.git("-C", cwd, "commit", "-qm", "Mine");
  box.git("-C", cwd, "config", "core.fsmonitor", `touch ${box.folder}/rung; :`);
  const inLane = async (...args: string[]) => expect(await box.json(args, { cwd })).toMatchObject({ ok: true });
  await inLane("goal", "set", "--check-path", "mine");
  await inLane("todo", "claim", "2");
  await inLane("todo", "complete", "2", "--evidence", "Done");
  expect(existsSync(join(box.folder, "rung"))).toBe(false);
  expect(box.git("log", "-1", "--format=%s", box.git("-C", cwd, "rev-parse", "HEAD"))).toBe("Mine");
});

test("what an agent stages counts where the files do not show it", async () => {
  const box = await project({ files: { ".gitignore": "*.log\n", tool: "" } });
  box.write("old.log", "");
  box.git("add", "-f", "old.log");
  box.git("config", "core.fileMode", "false");
  box.commit("Log");
  const run = "touch new.log other.log; git add -f new.log; git rm -q --cached old.log; git add --chmod=+x tool";
  await box.loopx("todo", "add", "Work", "--run", run);
  await runOnce(box);
  expect(box.git("diff", "--summary", "--no-renames", "main", BRANCH).split("\n")).toEqual([
    " create mode 100644 new.log",
    " delete mode 100644 old.log",
    " mode change 100644 => 100755 tool",
  ]);
});

test.for([
  "rm -rf .git; ! git tag stray",
  "rm -rf .git; git init -q",
  "chmod -R a-w .git",
  "chmod 0 .git/refs .git/index .git/HEAD",
  "chmod 0 .git",
  "rm .git/loopx-tree; mkfifo .git/loopx-tree",
])("after `%s` the work lands, and the next turn has a repository", async (harm) => {
  const box = await project({ team: `worktree_root = "lanes"\n${shellLanes()}`, files: { ".gitignore": "lanes\n" } });
  await addTodos(box, [
    { text: "Harm", run: `touch a; ${harm}` },
    { text: "Next", run: "git log -1 --format=%s > b" },
  ]);
  await runOnce(box);
  await runOnce(box);
  expect([box.git("show", `${BRANCH}:b`), box.git("tag")]).toEqual(["Harm", ""]);
});

test("a lane that is a linked worktree, as earlier releases made, is carried over with its work", async () => {
  const box = await project();
  const lane = worktree(box);
  box.git("worktree", "add", "-q", "--detach", lane);
  const start = box.git("rev-parse", "HEAD");
  box.write(".git/worktrees/sh/loopx.json", JSON.stringify({ private: [], left: start, start }));
  box.git("-C", lane, "commit", "-q", "--allow-empty", "-m", "Committed");
  box.write(join(lane, "unsaved"), "");
  await box.loopx("todo", "add", "Work", "--run", "git tag mine; touch a");
  expect((await runOnce(box)).status).toBe("committed");
  const ref = box.git("for-each-ref", "--format=%(refname)", "refs/loopx/saved/g/lane_sh");
  expect([filesAt(box, ref).includes("unsaved"), box.git("log", "-1", "--format=%s", `${ref}^`)]).toEqual([
    true,
    "Committed",
  ]);
  expect(box.git("tag")).toBe("");
});

test("the user's git worktree list, prune and repair do no harm, even after a move", async () => {
  const box = await project({ validate: "git status" });
  await addTodos(
    box,
    ["a", "b", "c"].map((name) => ({ text: name, run: `git status && touch ${name}` })),
  );
  const tidy = async (cwd: string) => {
    for (const verb of ["list", "repair", "prune"]) await box.exec(["git", "worktree", verb], { cwd });
  };
  await runOnce(box);
  await tidy(box.project);
  expect(box.git("worktree", "list")).toContain(worktree(box));
  expect((await runOnce(box)).status).toBe("committed");

  box.write(join(worktree(box), "mine"), "");
  const cwd = join(box.folder, "moved");
  renameSync(box.project, cwd);
  renameSync(`${box.project}.lanes`, `${cwd}.lanes`);
  await tidy(cwd);
  expect(existsSync(join(cwd, ".git/worktrees/sh"))).toBe(false);
  expect((await box.json(["turn", "run-once", "--agent-id", "sh"], { cwd })).status).toBe("committed");
  const { stdout } = await box.exec(["git", "log", "--glob=refs/loopx/saved", "--format=%s", "--", "mine"], { cwd });
  expect(stdout).toBe("Edits found in the worktree of sh\n");
});
