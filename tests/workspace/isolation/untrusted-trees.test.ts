// The runner is outside any sandbox, so nothing in a tree may make it run a program or write elsewhere.
import { existsSync, mkdirSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { backUpLeftOut } from "../../../src/workspace/left-out.js";
import { addTodos, filesAt, landed, project, runOnce, shellLanes } from "../../support/lanes.js";
import { Sandbox } from "../../support/sandbox.js";
import { treeOf } from "../../support/trees.js";

/** `arm FOLDER` sets up the repository there so that git runs `alarm` at the first chance. */
function withAlarm(box: Sandbox) {
  const rung = join(box.folder, "rung");
  const alarm = box.script("alarm", `touch ${rung}; exit 1`);
  box.script(
    "arm",
    `cd "$1"; own=$(git rev-parse --absolute-git-dir); mkdir -p $own/hooks $own/info
for hook in post-checkout reference-transaction post-index-change; do cp ${alarm} $own/hooks/$hook; done
echo '* filter=x diff=x' > $own/info/attributes
for key in core.fsmonitor filter.x.clean filter.x.smudge diff.x.textconv core.alternateRefsCommand; do git config $key ${alarm}; done
touch -t 200001010000 *`,
  );
  return () => existsSync(rung);
}

async function withSubmodule() {
  const box = await project();
  box.git("config", "--global", "protocol.file.allow", "always");
  box.git("clone", "-q", ".", join(box.folder, "library"));
  box.git("submodule", "add", "-q", join(box.folder, "library"), "vendor");
  box.commit("Add a submodule");
  return box;
}

const fresh = (folder: string) =>
  `git init -q ${folder}; touch ${folder}/f; git -C ${folder} add f; git -C ${folder} commit -qm f`;

test.for([
  ["its own repository", "git checkout -qb side; git commit -q --allow-empty -m Side; arm ."],
  ["a submodule", "arm vendor"],
  ["a submodule that it has replaced", "rm -rf vendor; git clone -q ../../../library vendor; arm vendor"],
  ["a submodule that it no longer declares", "arm vendor; rm .gitmodules"],
  ["a nested repository that it has staged", `${fresh("nested")}; git add nested; arm nested`],
  ["a new submodule", "git submodule add -q $LOOPX_PROJECT/../library new; arm new"],
])("the runner runs nothing that an agent or a check has set up in %s", async ([, run]) => {
  const box = await withSubmodule();
  const hasRung = withAlarm(box);
  await box.loopx("goal", "set", "--validate", "test ! -e vendor/.git || arm vendor; arm .");
  await addTodos(box, [
    { text: "Arm", run: `touch a; ${run}` },
    { text: "Next", run: "touch b" },
  ]);
  await runOnce(box);
  await runOnce(box);
  await box.loopx("clean");
  expect([landed(box), hasRung()]).toEqual([["Arm", "Next"], false]);
});

test("nor does looking at a turn's edits while it runs, though plain git would", async () => {
  const box = await withSubmodule();
  const hasRung = withAlarm(box);
  const tree = await treeOf(box);
  await tree.resetTo("HEAD");
  await tree.isolate();
  await box.exec(["sh", "-c", `${fresh("nested")}; echo new > a; arm nested; arm vendor; arm .`], { cwd: tree.path });
  expect(await tree.editedPaths()).toEqual(["a", "nested/"]);
  expect(await tree.diffFrom("HEAD")).toContain("+new");
  expect(hasRung()).toBe(false);
  await box.exec(["git", "status"], { cwd: join(tree.path, "vendor") });
  expect(hasRung()).toBe(true);
});

test("a relative entry in PATH does not make the runner take a filter from the tree", async () => {
  const box = await project({ files: { ".gitattributes": "a filter=upper\n" }, scripts: { upper: "tr a-z A-Z" } });
  const hasRung = withAlarm(box);
  box.git("config", "filter.upper.clean", "upper");
  box.env.PATH = `tools:${box.env.PATH}`;
  await box.loopx("todo", "add", "Work", "--run", `echo a > a; mkdir tools; cp ${box.bin}/alarm tools/upper`);
  await runOnce(box);
  expect([box.git("show", "loopx/g:a"), hasRung()]).toEqual(["A", false]);
});

test("the runner writes through no link that an agent or a check has left", async () => {
  const team = `copy = ["local/settings"]\nsetup = "mkdir -p made/empty"\n${shellLanes()}`;
  const box = await project({ team, files: { ".gitignore": "local\nmade\n" } });
  box.write("local/settings", "");
  const outside = join(box.folder, "outside");
  box.write(join(outside, "file"), "mine");
  box.script(
    "plant",
    `for name in local made .git/info .git/hooks .git/refs .git/objects; do rm -rf $name; ln -s ${outside} $name; done
for name in HEAD index config packed-refs global-config no-push; do ln -sf ${outside}/file .git/$name; done`,
  );
  box.script("swap", `rm -rf .git; ln -s ${outside} .git`);
  await box.loopx("goal", "set", "--validate", "plant");
  await addTodos(box, [
    { text: "Inside", run: "touch a; plant" },
    { text: "Whole", run: "touch b; swap" },
    { text: "Next", run: "git status && test -f local/settings && touch c" },
  ]);
  for (const _ of "abc") await runOnce(box);
  expect(filesAt(box)).toEqual([".gitignore", "README.md", "a", "b", "c", "loopx.toml"]);
  await box.loopx("clean");
  expect([readdirSync(outside), box.read(join(outside, "file"))]).toEqual([["file"], "mine"]);
});

test("nor through a link that has landed where setup made an empty folder", async () => {
  const box = await project({ team: `setup = "test -e made || mkdir -p made/empty"\n${shellLanes()}` });
  const outside = join(box.folder, "outside");
  mkdirSync(outside);
  await box.loopx("todo", "add", "Link", "--run", `rm -r made; ln -s ${outside} made`);
  await runOnce(box);
  expect([landed(box), readdirSync(outside)]).toEqual([["Link"], []]);
});

test("a link does not make the runner back up a file from outside the tree", async () => {
  const box = new Sandbox();
  const tree = await treeOf(box);
  box.write(join(box.home, "keys", "key"), "dummy");
  symlinkSync(join(box.home, "keys"), join(tree.path, "ignored"));
  const backup = join(box.project, ".git/loopx-left-out/todo/ignored/key");
  backUpLeftOut(tree, "todo", ["ignored/key"]);
  expect(existsSync(backup)).toBe(false);

  rmSync(join(tree.path, "ignored"));
  mkdirSync(join(tree.path, "ignored"));
  box.write(join(tree.path, "ignored", "key"), "");
  backUpLeftOut(tree, "todo", ["ignored/key"]);
  expect(existsSync(backup)).toBe(true);
});
