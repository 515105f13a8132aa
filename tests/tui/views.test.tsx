import stringWidth from "string-width";
import { expect, test } from "vitest";
import { claimTodo } from "../../src/control/claims/claims.js";
import { endTurn } from "../../src/control/claims/turn-end.js";
import { addGate } from "../../src/control/gates/gates.js";
import { setQuota } from "../../src/control/quota/budget.js";
import { queueMessage } from "../../src/control/team/messages.js";
import { editTodo } from "../../src/control/todos/edit.js";
import { App } from "../../src/tui/views/app.js";
import { Lanes } from "../../src/tui/views/lanes.js";
import { Quota } from "../../src/tui/views/quota.js";
import { KEY } from "../support/terminal.js";
import { board, frameOf, reportLane, rowsOf, visit } from "./visit.js";

const AWKWARD = "日本語 😀 two\nlines \x1b[2J\x1b]0;title\x07\tand a very long tail ".repeat(3);

/** A team in the middle of its day, with one of everything. */
async function busyBoard() {
  const kernel = await board([
    "Tokenize",
    "Parse fields",
    "Stream files",
    "Mine",
    "Outside",
    AWKWARD,
    { text: "Release", after: ["2"] },
    "Stuck",
  ]);
  const { user, agent } = kernel;
  await claimTodo(agent("ada"), { id: "1" });
  await user.write(async (now) => {
    await endTurn(now, await now.todo("1"), { ending: "done", usage: { tokens: 1_300_000, cost_usd: 4.12 } });
    await now.emit([{ type: "todo_completed", todo_id: "todo_1" }]);
  });
  await claimTodo(agent("ada"), { id: "2" });
  await claimTodo(agent("bob"), { id: "3" });
  await claimTodo(user, { id: "4" });
  await claimTodo(agent("script"), { id: "5" });
  await setQuota(user, { slots: 10, max_usd: 25 });
  await editTodo(user, "8", { status: "blocked", note: "No key" });
  await addGate(user, { question: "Drop Node 18?" });
  await reportLane(user, "ada", { state: "working", changed_paths: ["src/a.ts"] });
  await reportLane(user, "bob", { state: "validating", index: 1, agent: "codex", changed_paths: ["src/a.ts", "b"] });
  await user.write(async (now) => {
    await now.emit([{ type: "queue_changed", todo_id: "todo_3", entry: { position: 1 } }]);
    await queueMessage(now, "ada", "Hello");
  });
  return kernel;
}

test("the quota shows slots, money, tokens, the burn rate and when a slot frees", async () => {
  const { overview, now } = (await visit((await busyBoard()).user)).dashboard.state;
  const [slots, spend] = frameOf(<Quota overview={overview} now={now} width={100} height={2} />).split("\n");
  expect(slots).toMatch(/Quota █+▒+░+ 1 spent · 3 held · 6 free +a slot frees in 23h5\dm/);
  expect(spend).toMatch(/Spend \$4\.12 of \$25\.00 · 1\.3M tokens +last hour \$4\.12 · 1\.3M tokens · 1 slot ▁+█/);
});

test("the lanes show who holds what, overlapping edits and the landing queue", async () => {
  const { state } = (await visit((await busyBoard()).user)).dashboard;
  const rows = frameOf(<Lanes state={state} width={100} height={7} />).split("\n");
  expect(rows[1]).toMatch(/›1 ● ada +claude +working +1 message queued · #2 Parse fields +\d+s +try 1/);
  expect(rows[2]).toMatch(/ 2 ◐ bob +codex +validating +#3 Stream files/);
  expect(rows[3]).toMatch(/● you +person +claimed +#4 Mine/);
  expect(rows[4]).toMatch(/● script +runner +claimed +#5 Outside · expires in 4\dm/);
  expect(rows[5]).toContain("▲ Overlap: ada and bob both edit src/a.ts");
  expect(rows[6]).toContain("↓ Landing queue #3 bob");
});

test("the columns have counts, and each waiting todo says why", async () => {
  const { sees } = await visit((await busyBoard()).user);
  await sees(/Ready 1.*Claimed 4.*Waiting 3.*Done 1/, "2 working  ▲ 2 need you", "▲ #9 Drop Node 18?", "needs you");
  await sees("✗ #8 Stuck", "blocked: No key", "◌ #7 Release", "after #2", "≈ #1 Tokenize", "unchecked");
  await sees(/This lane runs on elsewhere. To watch it: .*attach/);
});

test("every empty panel says what to do next", async () => {
  const { sees, press } = await visit((await board()).user);
  await sees("No lanes. Add a [[lane]] to loopx.toml", "Press n to add the first", "Press s to start the team");
  await press("a");
  await sees("Nothing needs you.");
  await press(KEY.escape, "$");
  await sees("No turn has ended yet");
});

test("every view fills every size exactly, with straight borders, whatever a todo holds", async () => {
  const { dashboard, press } = await visit((await busyBoard()).user);
  for (const keys of ["", "\t", "\r", "a", "ay", "c", "e", "D", "L", "$", "$e", "?", ":", "/日本", "u"]) {
    await press(keys);
    for (const size of [
      [40, 10],
      [60, 16],
      [80, 24],
      [160, 45],
    ].map(([columns, rows]) => ({ columns, rows }))) {
      const rows = rowsOf({ ...dashboard.state, size });
      const shown = rows.join("\n");
      for (const row of rows) {
        expect(stringWidth(row), shown).toBeLessThanOrEqual(size.columns);
        if (/^[╭│╰]/.test(row)) expect([stringWidth(row), /[╮│┃╯]$/.test(row)], shown).toEqual([size.columns, true]);
      }
      expect(rows.at(-1).trim(), shown).not.toBe("");
      expect(shown.match(/^╭/gm)?.length, shown).toBe(shown.match(/^╰/gm)?.length);
      expect(shown).not.toMatch(/[^\n\P{Cc}]|title|undefined|NaN/u);
    }
    await press(KEY.escape, KEY.escape, KEY.escape);
  }
});

test("the canvas puts together the same frame as Ink does", async () => {
  const { dashboard, press } = await visit((await board(["One", "Two"])).user);
  await press("c");
  expect(rowsOf(dashboard.state).map((row) => row.trimEnd())).toEqual(
    frameOf(<App state={dashboard.state} />).split("\n"),
  );
});

test("spending is charted over time and by lane, in each measure", async () => {
  const { press, sees } = await visit((await busyBoard()).user);
  await press("$");
  await sees(/Money +━+─+ \$4\.12 of \$25\.00/, "money per 1m", /\$4\.12 ┤ +██/, /ada +━+ +\$4\.12 +1\.3M tok/);
  await press(KEY.tab);
  await sees("tokens per 1m", /1\.3M ┤ +██/);
});
