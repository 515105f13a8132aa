import { expect, test } from "vitest";
import { project, shellLanes } from "../support/lanes.js";

test("a limit on a lane that does not exist says that it limits nobody", async () => {
  const box = await project({ team: shellLanes(2) });
  const warningsFor = async (lane: string) =>
    (await box.loopx("quota", "set", "--lane", lane, "--slots", "1")).warnings;
  expect(await warningsFor("sh")).toEqual([expect.stringMatching(/limits nobody.*sh-1/)]);
  expect(await warningsFor("sh-1")).toEqual([]);
});

test("a new goal with no validator says that its work is unchecked", async () => {
  const box = await project({ validate: "true" });
  expect((await box.run(["goal", "add", "docs"])).stdout).toContain("unchecked");
  expect((await box.run(["goal", "add", "site", "--validate", "true"])).stdout).not.toContain("unchecked");
});
