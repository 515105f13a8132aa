import { expect, test } from "vitest";
import { eventually, Sandbox } from "../support/sandbox.js";

test("with no terminal, the demo takes a sentence through its plan, a retry, a handoff and two rounds of acceptance", async () => {
  const box = new Sandbox({ git: false });
  const { code, stdout } = await box.run(["demo"]);
  expect(code, stdout).toBe(0);
  const story = [
    "loopx plan 'Give textkit",
    "A link is plain ASCII",
    "answers the gate",
    "#3 turn ended: failed",
    "tester C4 is not met: .*/posts/café-crème",
    "4 of 4 met",
    "loopx review",
    "Would merge 6 commits",
    "6 todos done",
    "Write the README",
  ];
  expect(stdout).toMatch(new RegExp(story.join("[^]*")));
  await eventually(() => expect(box.processes()).toEqual([]), 10_000);
});
