import { expect, test } from "vitest";
import { project, shellLanes } from "../support/lanes.js";

test("a limit on a lane that does not exist says that it limits nobody", async () => {
  const box = await project({ team: shellLanes(2) });
  const warningsFor = async (lane: string) =>
    (await box.loopx("quota", "set", "--lane", lane, "--slots", "1")).warnings;
  expect(await warningsFor("sh-3")).toEqual([expect.stringMatching(/limits nobody.*sh-1/)]);
  expect(await warningsFor("sh-1")).toEqual([]);
});

test("a limit on a lane with a count holds for each of them", async () => {
  const box = await project({ team: shellLanes(2) });
  const { lanes, warnings } = await box.loopx("quota", "set", "--lane", "sh", "--slots", "1");
  expect(lanes).toEqual({ "sh-1": expect.objectContaining({ allowed_slots: 1 }), "sh-2": lanes["sh-1"] });
  expect(warnings).toEqual(["sh-1, sh-2 each have this limit."]);
});

test("a new goal with no validator says that its work is unchecked", async () => {
  const box = await project({ validate: "true" });
  expect((await box.run(["goal", "add", "docs", "--validate", ""])).stdout).toContain("unchecked");
  expect((await box.run(["goal", "add", "site", "--validate", "true"])).stdout).not.toContain("unchecked");
});

test("a gate on an agent that does not exist says that it holds nobody", async () => {
  const box = await project({ team: shellLanes(2) });
  const gate = async (agent: string) =>
    (await box.run(["gate", "add", `Stop ${agent}?`, "--blocks-agent", agent])).stdout;
  expect(await gate("sh-3")).toMatch(/Note: .*holds nobody.*sh-1/);
  expect(await gate("sh-1")).not.toContain("Note");
});

test("a todo on a base that does not exist says so", async () => {
  const box = await project();
  expect((await box.run(["todo", "add", "One", "--base", "mian"])).stdout).toContain("has no mian");
  expect((await box.run(["todo", "add", "Two", "--base", "main"])).stdout).toBe("Added #2.\n");
});

test("a todo whose text is redacted says how it reads", async () => {
  const box = await project();
  expect((await box.run(["todo", "add", "Read /home/ann/notes"])).stdout).toContain("it reads: Read ~/notes");
});

test("connect says when it is not at the repository's root", async () => {
  const box = await project({ files: { "sub/a": "" } });
  expect((await box.run(["connect", "--project", "sub"])).stdout).toContain("only a folder of the repository");
});
