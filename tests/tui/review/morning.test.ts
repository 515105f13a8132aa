import { expect, test } from "vitest";
import { addTodos, filesAt, project, untilDone } from "../../support/lanes.js";
import { inTerminal, KEY } from "../../support/terminal.js";

test("with keys alone, a person reviews ten todos, comments on two lines, reverts one and merges the rest", async () => {
  const box = await project({ validate: "true" });
  const numbers = Array.from({ length: 10 }, (_, index) => index + 1);
  await addTodos(
    box,
    numbers.map((n) => ({ text: `Part ${n}`, run: `printf 'let a = ${n};\\nlet b = 0;\\n' > part${n}.js` })),
  );
  await untilDone(box);
  // It asks on the terminal, as a signing key's passphrase does.
  box.write(
    ".git/hooks/post-merge",
    '#!/bin/sh\nprintf "Word: " >/dev/tty; read -r word </dev/tty; echo "$word" > "$HOME/word"',
    0o755,
  );
  const terminal = inTerminal(box, [], { columns: 80, rows: 24 });
  await terminal.sees("So far: 10 landed", "R to review");
  terminal.press("R");
  await terminal.sees("0 of 10 reviewed", "#1 Part 1");
  terminal.press(KEY.enter);
  for (const n of numbers) {
    await terminal.sees(`Diff of #${n} Part ${n}`, `+let a = ${n};`);
    if (n === 2) {
      terminal.press("c", "Name it", KEY.enter, "jj", "c", "Unused", KEY.enter, "S");
      await terminal.sees("Send 2 comments on #2?", "part2.js:1: Name it", "part2.js:2: Unused");
      terminal.press("y");
      await terminal.sees("as the follow-up #11");
    }
    if (n === 3) {
      terminal.press("!", "cat part3.js; sleep 600", KEY.enter);
      await terminal.sees(/^let a = 3;/m);
      terminal.press(KEY.ctrl("c"));
      await terminal.sees("Press Enter to return");
      terminal.press(KEY.enter);
      await terminal.sees("The command exited");
    }
    terminal.press(n === 5 ? "U" : "m");
    if (n !== 5) continue;
    await terminal.sees("Revert #5 Part 5?");
    terminal.press("Not wanted", KEY.enter);
    await terminal.sees("Reverted #5.", "4 of 9 reviewed");
    terminal.press(KEY.enter);
  }
  await terminal.sees("9 of 9 reviewed");
  terminal.press("M", "a");
  await terminal.sees("Merge 9 todos into main?");
  terminal.press(KEY.enter);
  await terminal.sees(/^Word:/m);
  terminal.press("hello\r");
  await terminal.sees("Merged 9 todos into main.", /Waiting.*\n.*#11/);
  terminal.press("q");
  expect(await terminal.exited()).toBe(0);

  const kept = numbers.filter((n) => n !== 5).map((n) => `part${n}.js`);
  expect(filesAt(box, "main").filter((name) => name.startsWith("part"))).toEqual(kept.sort());
  expect([box.git("status", "--porcelain"), box.read(`${box.home}/word`)]).toEqual(["", "hello\n"]);
  expect(await box.todo(5)).toMatchObject({ status: "cancelled", reverted: true });
  expect((await box.todo(11)).detail).toMatch(/part2\.js:1[\s\S]*Name it[\s\S]*part2\.js:2[\s\S]*Unused/);
});
