import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { markReviewed, reviewWork } from "../../src/review/list.js";
import { BRANCH } from "../support/lanes.js";
import { morning } from "./morning.js";

test("a part is validated as a whole on the user's branch, and the rest follows later, once", async () => {
  const { box, commit, land, merge, files, unmerged } = await morning({ validate: "test ! -e b || test -e a" });
  for (const name of "abc") await land(`echo ${name} > ${name}`);
  await land("echo more >> c");
  commit({ mine: "m\n" });
  const head = box.git("rev-parse", "HEAD");
  await expect(merge({ only: ["2"] })).rejects.toMatchObject({ code: "validation_failed" });
  await expect(merge({ only: ["4"] })).rejects.toMatchObject({
    code: "merge_conflict",
    hint: expect.stringContaining("--only 3"),
  });
  expect([box.git("rev-parse", "HEAD"), box.git("status", "--porcelain")]).toEqual([head, ""]);

  expect(await merge({ only: ["3", "1"] })).toMatchObject({ merged: true, validated: true, todo_count: 2 });
  expect([files(), await unmerged()]).toEqual([
    ["a", "c", "mine"],
    ["todo_2", "todo_4"],
  ]);
  await expect(merge({ only: ["1"] })).rejects.toMatchObject({ code: "already_merged" });
  await merge();
  expect(box.git("log", "--format=%s", `${head}..`).split("\n")).toEqual([
    "echo more >> c",
    "echo b > b",
    "echo c > c",
    "echo a > a",
  ]);
});

test("a squash is one commit, which loopx knows again after any amend", async () => {
  const { box, commit, land, work, merge, unmerged } = await morning();
  for (const name of "ab") await land(`echo ${name} > ${name}`);
  commit({ mine: "m\n" });
  expect(await merge({ squash: true, message: "feat: #both" })).toMatchObject({
    merged: true,
    squashed: true,
    todo_count: 2,
  });
  expect(box.git("log", "--format=%s").split("\n")).toEqual(["feat: #both", "Mine", "First"]);
  for (const name of "ab") box.write(name, "rewritten\n");
  box.git("commit", "-a", "--amend", "--no-edit");
  expect([await unmerged(), (await merge()).merged]).toEqual([[], false]);
  await work();
  expect(box.git("rev-parse", BRANCH)).toBe(box.git("rev-parse", "main"));
});

test("merge names the flagged work that nobody has reviewed", async () => {
  const { box, user, land, merge } = await morning();
  for (const name of "ab") await land(`printf '\\0\\1${name}' > ${name}.jar`);
  await land("echo c > c");
  await markReviewed(user, ["1"]);
  expect((await box.run(["merge", "--dry-run"])).stdout).toContain("Flagged and not reviewed: #2\n");
  expect(await merge()).toMatchObject({ flagged_count: 2, unreviewed: ["todo_2"] });
});

test("bad input changes nothing", async () => {
  const { box, add, land, merge } = await morning();
  await land("echo a > a");
  await add("echo b > b");
  await expect(merge({ only: ["9"] })).rejects.toMatchObject({ code: "unknown_todo" });
  await expect(merge({ only: ["1", "2"] })).rejects.toMatchObject({ code: "not_landed" });
  box.write("README.md", "edited\n");
  for (const input of [{ squash: true }, { only: ["1"] }])
    await expect(merge(input)).rejects.toMatchObject({ code: "dirty_checkout" });
  box.write("a", "mine\n");
  await expect(merge()).rejects.toMatchObject({
    code: "dirty_checkout",
    message: expect.stringMatching(/^[^\n]* in a\.$/),
  });
  expect([box.git("log", "--format=%s"), box.read("a")]).toEqual(["First", "mine\n"]);
});

test.for([{}, { squash: true }, { only: ["1"] }])(
  "a filter that fails half-way leaves the checkout as it was: %j",
  async (input) => {
    const files = {
      ".gitattributes": "*.bin filter=big\n",
      "a.bin": "old\n",
      "a.txt": "old\n",
      "b/file": "f\n",
      c: "c\n",
    };
    const { box, land, merge } = await morning({ files });
    box.git("config", "filter.big.clean", "cat");
    box.git("config", "filter.big.smudge", "test ! -e $HOME/offline && cat");
    box.git("config", "filter.big.required", "true");
    await land(
      "echo new > a.txt; rm -r b c; echo b > b; mkdir -p c d/e; touch c/file d/e/f; echo z > z.bin; ln -s a.txt link",
    );
    box.write(`${box.home}/offline`, "");
    await expect(merge(input)).rejects.toMatchObject({
      code: "git_failed",
      hint: expect.stringMatching(/^Nothing was changed/),
    });
    expect([box.git("status", "--porcelain"), existsSync(join(box.project, "d"))]).toEqual(["", false]);
    await box.exec(["rm", `${box.home}/offline`]);
    expect(await merge(input)).toMatchObject({ merged: true });
  },
);

test.for([
  ["commit-msg", {}],
  ["pre-merge-commit", {}],
  ["pre-commit", { squash: true }],
])("a %s hook that refuses is named, and is no conflict", async ([hook, input]) => {
  const { box, commit, land, merge } = await morning();
  await land("echo a > a");
  commit({ mine: "m\n" });
  box.write(`.git/hooks/${hook}`, '#!/bin/sh\ngrep -qs ^feat: "$1" || { echo Not so >&2; exit 1; }\n', 0o755);
  await expect(merge(input)).rejects.toMatchObject({
    code: "hook_refused",
    message: `Your ${hook} hook refused the commit:\nNot so`,
  });
  expect(box.git("status")).toContain("nothing to commit");
  if (hook === "commit-msg") expect(await merge({ message: "feat: the night" })).toMatchObject({ merged: true });
});

test.for(["--squash", "--no-commit", "--no-ff"])(
  "the branch's mergeOptions %s do not leave a merge half-made",
  async (option) => {
    const { box, commit, land, merge, files } = await morning();
    box.git("config", "branch.main.mergeOptions", option);
    for (const [name, input] of Object.entries({ a: {}, b: {}, c: { squash: true } })) {
      await land(`echo ${name} > ${name}`);
      if (name === "b") commit({ mine: "m\n" });
      await merge(input);
      expect([files(), box.git("status", "--porcelain")]).toEqual([expect.arrayContaining([name]), ""]);
    }
  },
);

test("review says why no lane takes a todo that is ready", async () => {
  const { user, add } = await morning();
  await add(undefined, { text: "For a model" });
  expect((await reviewWork(user)).waiting).toMatchObject([{ reason: expect.stringContaining("no lane can take it") }]);
});
