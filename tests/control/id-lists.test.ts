import { expect, test } from "vitest";
import { addCriterion } from "../../src/control/criteria/edit.js";
import { addGate } from "../../src/control/gates/gates.js";
import { addTodos } from "../../src/control/todos/add.js";
import { editTodo } from "../../src/control/todos/edit.js";
import { importPlan } from "../../src/importers/plan.js";
import { TOOLS } from "../../src/mcp/tools.js";
import { openKernel } from "../support/kernel.js";
import { add, codeOf, todo } from "./steps.js";

const BOTH = ["todo_1", "todo_2"];

async function twoTodos() {
  const { user } = await openKernel();
  await addTodos(user, [{ text: "One" }, { text: "Two" }]);
  return user;
}

test.for(["1,2", "1 2", " #1, todo_2 ", "1,2,1"])("%j names two todos, wherever ids repeat", async (list) => {
  const user = await twoTodos();
  expect((await todo(user, await add(user, "Added", { after: [list] }))).after).toEqual(BOTH);
  const edited = await add(user, "Edited");
  await editTodo(user, edited, { after: [list] });
  expect((await todo(user, edited)).after).toEqual(BOTH);
  const { signal } = new AbortController();
  expect(await TOOLS.gate_add.run(user, { question: "Go?", blocks: list }, signal)).toMatchObject({ blocks: BOTH });
});

test("criteria come in lists too", async () => {
  const user = await twoTodos();
  for (const text of ["Fast", "Small"]) await addCriterion(user, { text });
  const id = await add(user, "Both", { criteria: ["C1, C2"] });
  expect((await todo(user, id)).criteria).toEqual(["criterion_1", "criterion_2"]);
});

test.for(["1,", ",2", "1,,2", " ", ","])("%j has lost an id, and is refused", async (list) => {
  const user = await twoTodos();
  const third = await add(user, "Three");
  expect([
    await codeOf(add(user, "Four", { after: [list] })),
    await codeOf(editTodo(user, third, { after: [list] })),
    await codeOf(addGate(user, { question: "Go?", blocks: [list] })),
  ]).toEqual(Array(3).fill("bad_todo_id"));
});

test("a key that holds a comma is one name, and a list may mix keys and ids", async () => {
  const user = await twoTodos();
  const rows = [
    { text: "Odd", key: "1,2" },
    { text: "Plain", key: "plain" },
    { text: "After the odd one", after: ["1,2"] },
    { text: "After two", after: ["plain,#2"] },
  ];
  await importPlan(user, { name: "plan.json", text: JSON.stringify(rows) });
  expect([(await todo(user, 5)).after, (await todo(user, 6)).after]).toEqual([["todo_3"], ["todo_4", "todo_2"]]);
});
