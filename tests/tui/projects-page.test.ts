import { expect, test } from "vitest";
import { addGate, answerGate } from "../../src/control/gates/gates.js";
import { keepIndexed } from "../../src/control/project/goals.js";
import { indexProject } from "../../src/control/project/registry.js";
import { addTodo } from "../../src/control/todos/add.js";
import { Wakeup } from "../../src/system/wakeup.js";
import { board, visit } from "./visit.js";

const ESC = "\x1b";

/** Two projects of one user. Each has the goal g and a gate #2, so an answer could go to the wrong one. */
async function twoProjects() {
  const [there, here] = [await board(["Work there"]), await board(["Work here"])];
  await keepIndexed(there.user);
  await addGate(here.user, { question: "Question here?" });
  await addGate(there.user, { question: "Question there?" });
  const screen = await visit(here.user, { columns: 80, rows: 24 });
  const select = async (text: string) => {
    await screen.sees(text);
    if (!screen.screen().includes(`›   ▲ #2 ${text}`)) await screen.press("\t");
  };
  const gates = () => Promise.all([here, there].map(({ user }) => user.read(async ({ goal }) => goal.counts.asking)));
  await screen.press("O");
  return { here, there, select, gates, ...screen };
}

test("an answer goes to the project that asked, and Esc goes back to the first", async () => {
  const { press, sees, select, gates } = await twoProjects();
  await sees("All projects · 2 need you");
  await select("Question there?");
  await press("y\r");
  expect(await gates()).toEqual([1, 0]);
  await sees("All projects · 1 needs you", "›   ▲ #2 Question here?");
  await press(ESC);
  await sees("#1 Work here");
});

test("an item that was answered elsewhere is not taken for another", async () => {
  const { there, press, select, dashboard } = await twoProjects();
  await select("Question there?");
  await addGate(there.user, { question: "Delete everything?" });
  await answerGate(there.user, "2", { outcome: "rejected" });
  await press("y");
  expect(dashboard.state.dialog).toBeUndefined();
  expect(dashboard.state.notice?.text).toContain("no longer needs you");
});

test("the list stays current, and after Enter the dashboard follows that project", async () => {
  const { there, press, sees, select } = await twoProjects();
  await select("Question there?");
  await addGate(there.user, { question: "A later one?" });
  await sees("#3 A later one?");
  await press("\r", ESC);
  await addTodo(there.user, { text: "Added there" });
  await sees("#1 Work there", "Added there");
});

test("a project that is gone cannot be entered, and D forgets it", async () => {
  const { root, user } = await board();
  const other = `${root}/other`;
  indexProject(other, ["g"], process.env);
  const { press, sees, screen } = await visit(user);
  await press("Og\r");
  await sees("Its folder is gone.", "whose board can be read");
  await press("D");
  expect(screen()).not.toContain("Its folder is gone.");
});

test("a switch waits for brief work, and is refused while slow work goes on", async () => {
  const { there, press, sees, select, dashboard } = await twoProjects();
  await select("Question there?");
  const work = new Wakeup();
  void dashboard.perform(() => work.wait());
  await press("\r");
  await sees("still under way");
  const entered = press("\r");
  setImmediate(work.ring);
  await entered;
  expect(dashboard.session.project.root).toBe(there.root);
});
