// The dashboard and the terminal that it runs in.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { addTodos, project } from "../support/lanes.js";
import { CLI, eventually } from "../support/sandbox.js";
import { inTerminal, KEY, Terminal } from "../support/terminal.js";

function expectRestored({ xterm, output }: Terminal): void {
  expect(xterm.buffer.active.type).toBe("normal");
  expect(xterm.modes).toMatchObject({ mouseTrackingMode: "none", bracketedPasteMode: false, wraparoundMode: true });
  expect(output.lastIndexOf("\x1b[?25h")).toBeGreaterThan(output.lastIndexOf("\x1b[?25l"));
}

test("it fills the terminal, follows a resize, never clears the screen, and interprets no todo", async () => {
  const box = await project();
  await addTodos(box, [{ text: "日本語 😀 👩‍👩‍👧 two\nlines \x1b[2J\x1b]0;owned\x07\x1b[31m end" }, { text: "Plain" }]);
  const terminal = inTerminal(box, [], { columns: 80, rows: 24, env: { CI: "1" } });
  const expectStraight = (columns: number, rows: number) =>
    eventually(() => {
      expect(terminal.lines().at(-1)).toContain("q quit");
      const edges = Array.from({ length: rows - 4 }, (_, row) =>
        terminal.xterm.buffer.active
          .getLine(row + 3)
          .getCell(columns - 1)
          .getChars(),
      );
      expect(edges.join(""), terminal.screen()).toMatch(/^(╮│+╯){3}$/);
    });
  await expectStraight(80, 24);
  const before = terminal.output.length;
  terminal.press("j");
  await terminal.sees("╰ #2 Plain");
  expect(terminal.output.slice(before)).not.toContain("Quota");
  terminal.resize(160, 45);
  await expectStraight(160, 45);
  await terminal.sees("╭ Events", "two lines  end");
  terminal.resize(30, 8);
  await terminal.sees("Too small");
  terminal.resize(60, 16);
  await terminal.sees("Ready 2  Claimed 0");
  terminal.click("#1");
  await terminal.sees("›P2 #1");
  terminal.press("n");
  terminal.paste("q\rXy");
  await terminal.sees("q⏎Xy");
  terminal.press(KEY.ctrl("c"), "q");
  expect(await terminal.exited()).toBe(0);
  expectRestored(terminal);
  for (const sequence of ["\x1b[2J", "\x1b[3J", "\x1bc", "\x1b]0;"]) expect(terminal.output).not.toContain(sequence);
});

test("with NO_COLOR and the C locale it writes ASCII and no colour", async () => {
  const box = await project();
  await addTodos(box, [{ text: "Café 日本" }]);
  const terminal = inTerminal(box, ["dashboard"], { env: { NO_COLOR: "1", LC_ALL: "C" } });
  await terminal.sees(">P2 #1 Cafe ????", "+ Lanes and claims ---");
  terminal.press("?");
  await terminal.sees("+ Help");
  expect(terminal.output).toMatch(/^\p{ASCII}*$/u);
  expect(terminal.output).not.toMatch(/\[(\d+;)*[349]\d(;\d+)*m/);
});

test("SIGTERM, Ctrl-Z and a crash all give the terminal back", async () => {
  const box = await project();
  const crash = box.write(`${box.folder}/crash.cjs`, 'process.on("SIGUSR2", () => { throw new Error("Boom"); });');
  const pidFile = `${box.folder}/pid`;
  box.script("board", `echo $$ > ${pidFile}; exec node --require ${crash} ${CLI}`);
  const shell = new Terminal(box, ["sh", "-i"], { env: { PS1: "shell> " } });
  const open = async (command: string) => {
    shell.press(`${command}\r`);
    await shell.sees("Lanes and claims", "q quit");
    return Number(readFileSync(pidFile, "utf8"));
  };
  const expectShell = async (word: string) => {
    await shell.stopsSeeing("Lanes and claims");
    await shell.sees(/shell> \s*$/);
    expectRestored(shell);
    shell.press(`stty -a | grep -c -e -icanon; echo ${word}$((1+1))\r`);
    await shell.sees(`0\n${word}2`);
  };

  await open("board");
  shell.press(KEY.ctrl("z"));
  await expectShell("suspended");
  process.kill(await open("fg"), "SIGTERM");
  await expectShell("ended");
  process.kill(await open("board"), "SIGUSR2");
  await expectShell("crashed");
  expect(shell.output.slice(shell.output.lastIndexOf("\x1b[?1049l"))).toContain("Boom");
});

test("with no terminal it prints the status once", async () => {
  const box = await project();
  const status = await box.run(["status"]);
  expect(status.stdout).toContain("Test objective");
  expect(await box.run([])).toEqual(status);
  expect(await box.loopx("dashboard")).toMatchObject({ goal_id: "g", counts: { open: 0 } });
});
