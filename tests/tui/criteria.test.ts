import { expect, test } from "vitest";
import { addCriterion } from "../../src/control/criteria/edit.js";
import { giveVerdict } from "../../src/control/criteria/verdict.js";
import { listCriteria } from "../../src/control/criteria/view.js";
import { add, todo, work } from "../control/steps.js";
import { board, reportLane, visit } from "./visit.js";

const SMALL = { columns: 80, rows: 24 };
const [ENTER, ESC, TAB] = ["\r", "\x1b", "\t"];

test("the header counts criteria, and their page shows, judges, adds, edits and removes them", async () => {
  const { user } = await board();
  await addCriterion(user, { text: "Weeks parse", check: "node weeks.js" });
  await addCriterion(user, { text: "The help reads well" });
  await add(user, "Parse weeks", { criteria: ["C1"] });
  await work(user);
  const { press, sees, screen } = await visit(user, SMALL);
  await sees("0 of 2 met");
  expect(screen()).not.toContain("all done");

  await press("C");
  await sees(/Command +node weeks.js/, /Todos +. #1 Parse weeks/);
  await press(ENTER);
  await sees("Todo #1", /Serves +○ C1 Weeks parse/);
  await press(ESC, "y", ENTER);
  await sees("The evidence is empty");
  await press(..."Ran it", ENTER, "j", "x", ..."No example", ENTER);
  await sees("✗ 1 of 2 met", "#2 is to meet it", /Evidence +No example/, /Todos +○ #2 Meet C2/);

  await press("n", ..."It is fast", TAB, ..."make bench", ENTER);
  await sees("Added C3", /Command +make bench/);
  await press("e", ..." enough", ENTER, "k", "D", "y");
  await sees("Removed C2");
  expect((await listCriteria(user)).criteria).toMatchObject([
    { criterion_id: "criterion_1", state: "met", evidence: "Ran it" },
    { text: "It is fast enough", check: "make bench" },
  ]);

  await giveVerdict(user, { id: "C3", met: true, evidence: "Timed it" });
  await sees("✓ 2 of 2 met", /Evidence +Timed it/);
  await press(ESC, "L");
  await sees("C3 is met: It is fast enough", "C2 is not met: No example", "removed C2");
});

test("a goal with no criteria says nothing of them until asked", async () => {
  const { user } = await board(["One"]);
  const { press, sees, screen } = await visit(user, { columns: 200, rows: 24 });
  expect(screen()).not.toMatch(/criteri| met/i);
  await press("C");
  await sees("This goal has no criteria");
});

test("the inbox hands on a todo that no lane can take", async () => {
  const { user } = await board([{ text: "Write the guide", for_role: "writer" }]);
  await reportLane(user, "builder");
  const { press, sees, screen } = await visit(user, SMALL);
  await sees("1 needs you");
  await press("a");
  await sees("No lane can take it: it is for the role writer", "loopx lane add writer --like builder");
  await press("y", "y");
  await sees("#1 is for any lane");
  expect([(await todo(user, 1)).for_role, screen().includes("needs you")]).toEqual([null, false]);
});
