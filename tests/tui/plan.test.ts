import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { answerGate } from "../../src/control/gates/gates.js";
import { editTodo } from "../../src/control/todos/edit.js";
import { openPlansAsTheyCome } from "../../src/tui/plan/keys.js";
import { PLAN, planningBoard, submit } from "../control/planning.js";
import { todo } from "../control/steps.js";
import { Sandbox } from "../support/sandbox.js";
import { inTerminal } from "../support/terminal.js";
import { visit } from "./visit.js";

const SMALL = { columns: 80, rows: 24 };

test("the page opens when the plan is written, follows each edit, and approves it", async () => {
  const { user, root, turnOn } = await planningBoard();
  const { dashboard, press, sees, screen } = await visit(user, SMALL);
  openPlansAsTheyCome(dashboard);
  await press("N", "\r");
  await sees("Say what to plan.");
  await press(..."Export CSV", "\r");
  const { planner, end } = await turnOn("todo_1");
  const check = `test  ${"x".repeat(80)}  \x1b[8mhidden`;
  await submit(planner, { ...PLAN, criteria: [{ ...PLAN.criteria[0], check }, PLAN.criteria[1]] });
  await end();
  await sees("The plan at gate #5", /\$ test {2}x{50}/, /x {2}\^\[\[8mhidden/, "y approve  e edit  n reject");

  await editTodo(user, "2", { text: "Write lines" });
  await sees("Write lines");
  writeFileSync(join(root, "edit"), `sed -i.old 's/Write lines/Write cells/' "$1"`);
  vi.stubEnv("GIT_EDITOR", `sh ${join(root, "edit")}`);
  await press("e");
  await sees("Write cells", "Saved the plan.");

  await press("\x1b");
  expect(screen()).not.toContain("The plan at gate");
  await press("a", "\r", "y", "\r");
  await sees("Approved the plan. Start the team with s.");
  expect(dashboard.state).toMatchObject({ page: undefined, inbox: undefined });
  expect(await todo(user, 2)).toMatchObject({ ready: true });
});

test("a rejection asks for another draft, and a page whose plan is answered elsewhere closes", async () => {
  const { user, planned, turnOn } = await planningBoard();
  await planned();
  const { dashboard, press, sees } = await visit(user, SMALL);
  await press("a", "n", ..."Shorter", "\r");
  await sees("#6 is for the next draft.");
  const { planner, end } = await turnOn("todo_6");
  await submit(planner, { todos: [{ text: "All at once" }] });
  await end();
  await dashboard.refresh();
  await press("a", "y");
  await sees("The plan at gate #8", "All at once");
  await answerGate(user, "8", { outcome: "rejected" });
  await dashboard.refresh();
  expect(dashboard.state).toMatchObject({ page: undefined, trouble: undefined });
});

test.each([
  ["loopx plan", ["plan", "Say hello"], ""],
  ["the first run", [], "Say hello\r\r\r\t\x1b[C\r"],
])("%s leads from a folder that is not connected to the page of the plan", async (_, args, keys) => {
  const team = '[[lane]]\nid = "bot"\nagent = "command"\ncommand = ["bot"]\n';
  const box = new Sandbox({ files: { "loopx.toml": team } });
  box.script("bot", 'loopx todo add "Write hello.sh"');
  const terminal = inTerminal(box, args, SMALL);
  if (keys) await terminal.sees("Objective (1 of 4)");
  terminal.press(keys);
  await terminal.sees("The plan at gate #3", "Say hello", "Write hello.sh");
});
