import { expect, test } from "vitest";
import { postgresForFile } from "../../support/postgres.js";
import { twoHosts } from "./cluster.js";

const server = await postgresForFile();
const TEAM = '[[lane]]\nid = "w"\nagent = "shell"\n';

async function hosts() {
  const cluster = await twoHosts(server, { team: TEAM, validate: "true" });
  const land = async (box, name: string) => {
    await box.loopx("todo", "add", name, "--run", `echo ${name} > ${name}`);
    expect(await box.loopx("turn", "run-once", "--agent-id", "w")).toMatchObject({ ending: "done" });
  };
  const subjects = () => cluster.onRemote("log", "--format=%s", "loopx/g").split("\n");
  return { ...cluster, land, subjects };
}

test("a base that one host rewrites is followed by the other, and both clones follow the new branch", async () => {
  const { big, far, land, subjects, onRemote } = await hosts();
  big.write("secret", "s\n");
  big.commit("Feature");
  big.git("push", "-q", "origin", "main");
  await land(big, "a");
  const old = onRemote("rev-parse", "loopx/g");
  big.git("rm", "-q", "secret");
  big.git("commit", "-q", "--amend", "--allow-empty", "--no-edit");

  // Before it is pushed, only this clone knows.
  expect((await big.loopx("merge", "--dry-run")).stat).not.toContain("secret");
  big.git("push", "-qf", "origin", "main");
  await land(far, "b");
  expect([subjects(), onRemote("log", "--format=%h", "loopx/g", "--", "secret")]).toEqual([
    ["b", "a", "Feature", "First"],
    "",
  ]);
  expect(onRemote("for-each-ref", "--format=%(objectname)", "refs/loopx/saved/g/branch/")).toBe(old);

  expect((await big.loopx("review")).notes).toEqual([expect.stringContaining("main was rewritten")]);
  for (const box of [big, far]) expect(box.git("rev-parse", "loopx/g")).toBe(onRemote("rev-parse", "loopx/g"));
  await big.loopx("merge");
  expect(big.git("log", "--format=%s").split("\n")).toEqual(["b", "a", "Feature", "First"]);
});

test("after a squash on one host, the other reverts a todo and lands on what is left", async () => {
  const { big, far, land, subjects, onRemote } = await hosts();
  await land(big, "a");
  await land(far, "b");
  await big.loopx("merge", "--squash", "-m", "The night");
  big.git("push", "-q", "origin", "main");
  await far.loopx("todo", "revert", "1");
  await land(big, "c");
  expect(subjects()).toEqual(["c", 'Revert "a"', "The night", "First"]);
  expect(onRemote("ls-tree", "--name-only", "loopx/g").split("\n")).toEqual(["README.md", "b", "c", "loopx.toml"]);
});
