// Reverting and merging from the dashboard.
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { filesAt, latch } from "../../support/lanes.js";
import { KEY } from "../../support/terminal.js";
import { night } from "./night.js";

test("a revert names what depends on the todo, and one that conflicts is offered to a lane", async () => {
  const { box, work, open } = await night();
  await work("Write", "echo one > a");
  await work("Rewrite", "echo two > a");
  await work("Other", "echo b > b");
  const { press, sees } = await open();
  await press("l", "U");
  await sees("Revert #3 Other?", "Nothing depends on it.");
  await press(KEY.enter);
  await sees("Reverted #3.", /↺ #3 Other.*\n.*reverted/);
  expect(filesAt(box)).not.toContain("b");

  await press("/", "#1", KEY.enter, KEY.enter, "U");
  await sees("1 todo depends on it", "#2 Rewrite");
  await press("Too short", KEY.enter);
  await sees("Have a lane revert #1?");
  await press("y");
  await sees("Added #4, in which a lane reverts #1.");
  expect(await box.todo(4)).toMatchObject({ status: "open" });
});

test("the revert of merged work is in the review, and can be marked from its diff", async () => {
  const { box, work, open } = await night();
  await work("Write", "echo one > a");
  await box.loopx("review", "1", "--mark");
  await box.loopx("merge");
  await box.loopx("todo", "revert", "1");
  const { press, sees } = await open();
  await press("R");
  await sees(/↺ #1 Write +revert/, "0 of 1 reviewed");
  await press("M", "t");
  await sees("[ ] Revert of #1 Write");
  await press(KEY.escape);
  await press("d");
  await sees("This work has been reverted.");
  await press("m");
  await sees("1 of 1 reviewed");
});

test("a part is merged as one commit, and while it is validated the dashboard works and can cancel it", async () => {
  const { box, work, open } = await night({ validate: '. "$HOME/check"' });
  box.write(`${box.home}/check`, "");
  await work("First", "echo a > a");
  await work("Second", "echo b > b");
  const check = latch(box, "check");
  box.write(`${box.home}/check`, check.wait);
  const { host, press, sees } = await open();
  const before = box.git("rev-parse", "main");
  await press("R", "M", "r");
  await sees("Nothing is marked as reviewed.");
  await press("t", "j", " ", KEY.enter);
  await sees("Merge 1 todo into main?");
  await press(KEY.enter);
  await check.reached();
  await press("j", "m", "M");
  await sees("Merging into main…", "is still under way", "1 of 2 reviewed");
  await press("q");
  await sees("cancel it and quit");
  await press("n", KEY.ctrl("x"));
  await sees("The merge was interrupted.");
  expect([box.git("rev-parse", "main"), host.quit.mock.calls]).toEqual([before, []]);

  box.write(`${box.home}/check`, "seq 100; echo It needs a; false");
  await press("M", "r", KEY.enter);
  await sees("Merging into main failed", "This work fails", "│ It needs a", "Nothing was changed.");
  await press(KEY.enter);

  box.write(`${box.home}/check`, "");
  await press("M", "r", "Only b", KEY.tab, KEY.right, KEY.enter);
  await sees("Merged 1 todo into main.", "0 of 1 reviewed");
  expect(box.git("log", "--format=%s", `${before}..main`)).toBe("Only b");
  expect(filesAt(box, "main").filter((name) => name.length === 1)).toEqual(["b"]);
});

test("after a hook refuses, the same part is merged with another message", async () => {
  const { box, work, open } = await night();
  await work("First", "echo a > a");
  await work("Second", "echo b > b");
  box.write(".git/hooks/commit-msg", '#!/bin/sh\ngrep -q "^feat" "$1" || { echo Start with feat; exit 1; }\n');
  chmodSync(join(box.project, ".git/hooks/commit-msg"), 0o755);
  const { press, sees, screen } = await open({ columns: 80, rows: 24 });
  await press("R", "M", "t", "j", " ", KEY.enter, "only b", KEY.tab, KEY.right, KEY.enter);
  await sees("Your commit-msg hook refused", "│ Start with feat", /Message +only b/);
  expect(screen()).not.toContain("--message");
  await press(KEY.ctrl("a"), "feat: ", KEY.enter);
  await sees("Merged 1 todo into main.");
  expect(box.git("log", "-1", "--format=%s", "main")).toBe("feat: only b");
  expect(filesAt(box, "main").filter((name) => name.length === 1)).toEqual(["b"]);
});
