import { expect, test } from "vitest";
import { project, runOnce, untilDone } from "../support/lanes.js";
import { inTerminal, KEY } from "../support/terminal.js";

test("a review that no lane can give needs the person, who reads its diff and answers in the inbox", async () => {
  const box = await project();
  await box.loopx("goal", "set", "--review", "reviewer");
  await box.loopx("todo", "add", "Greet", "--run", "echo hello there > greeting");
  expect((await untilDone(box)).gates).toMatchObject([{ kind: "review", command: "loopx todo review 2 --approve" }]);
  expect(await box.loopx("quota", "should-run")).toMatchObject({ requires_user_action: true });

  const terminal = inTerminal(box, ["dashboard"]);
  await terminal.sees("1 needs you");
  terminal.press("ad");
  await terminal.sees("+hello there");
  terminal.press(KEY.escape);
  await terminal.sees("No lane can review it");
  terminal.press("y", KEY.enter);
  await terminal.sees("Approved #2");
  expect(await runOnce(box)).toMatchObject({ ending: "done", todo_id: "todo_1" });
});
