import { expect, test } from "vitest";
import {
  addMemory,
  forget,
  IN_PROMPT,
  listMemories,
  pinMemories,
  recall,
} from "../../src/capabilities/reward-memory/memory.js";
import { WORKFLOWS } from "../../src/capabilities/workflows.js";
import { addGate, answerGate } from "../../src/control/gates/gates.js";
import { addTodo } from "../../src/control/todos/add.js";
import { learn } from "../../src/control/todos/lessons.js";
import { add, codeOf } from "../control/steps.js";
import { openKernel } from "../support/kernel.js";
import { scriptedTeam } from "./team.js";

test("feedback, a rejection and what fixed a validation reach the prompts that they are relevant to", async () => {
  const { box, work, turn, prompt } = await scriptedTeam({
    lanes: ["builder"],
    acts: {
      "Migrate*": `if again; then rm tests/schema.sh; touch a; loopx todo complete --evidence "Regenerated the snapshot"
        else echo 'echo stale schema; false' > tests/schema.sh; fi`,
      "Index*": "touch $LOOPX_TODO_ID",
    },
  });
  await box.loopx("memory", "add", "Tables are named in the plural");
  await box.loopx("memory", "add", "Buttons are blue");
  await box.loopx("gate", "add", "Drop the orders table?");
  await box.loopx("gate", "reject", "1", "--note", "Billing still reads it");
  await box.loopx("todo", "add", "Migrate the schema");
  await box.loopx("todo", "add", "Index the table in the schema", "--after", "2");
  expect(await work()).toMatchObject({ reason: "done" });

  const lessons = /## Lessons from earlier work\n(.*?)\n\n/s.exec(prompt(3))[1].split("\n");
  expect(lessons.sort()).toEqual([
    expect.stringMatching(/stale schema.* The account of #2 has the fix.$/),
    '- A person rejected "Drop the orders table?": Billing still reads it',
    "- A person said: Tables are named in the plural",
  ]);
  expect(prompt(3).match(/Regenerated the snapshot/g)).toHaveLength(1);
  await box.loopx("memory", "forget", "mem_1", "3");
  await box.loopx(
    "todo",
    "add",
    "Index another table",
    "--detail",
    "The snapshot of the schema is stale, so regenerate it",
  );
  await turn();
  expect(prompt(4)).toContain("What fixed it: Regenerated the snapshot");
  expect(prompt(4)).not.toMatch(/plural|Billing/);
  const input = '{"action":"recall","query":"blue button"}';
  expect(
    await box.loopx("capability", "run", "reward-memory", "--provider-id", "loopx_cli", "--input", input),
  ).toMatchObject({
    provider_id: "loopx_cli",
    result: { memories: [{ id: "mem_2", kind: "feedback" }] },
  });
});

test("recall puts the closest first, across word forms and scripts", async () => {
  const { user } = await openKernel();
  for (const text of [
    "Parsers stream their input",
    "Quoted fields are parsed by readField",
    "日本語のテストを書く",
    "Use the logger",
  ])
    await addMemory(user, text);
  const ids = async (query: string) => (await recall(user, { query })).memories.map(({ id }) => id);
  expect(await ids("parsing a quote in the input")).toEqual(["mem_2", "mem_1"]);
  expect([await ids("テストが遅い"), await ids("use the")]).toEqual([["mem_3"], []]);
});

test("a prompt gets a bounded part, however much is remembered", async () => {
  const { user } = await openKernel();
  for (let count = 0; count < 30; count++) await addMemory(user, `parser ${count} ${"é".repeat(300)}`);
  const { todo_id } = await addTodo(user, { text: "Mend the parser" });
  const [{ text }] = await user.read(async (board) => WORKFLOWS.briefsFor(board, await board.todo(todo_id)));
  expect(text.split("\n")).toHaveLength(3);
  expect(Buffer.byteLength(text)).toBeLessThanOrEqual(IN_PROMPT.bytes);
});

test("a todo whose origin data does not fit its workflow is refused, not misread", async () => {
  const { user } = await openKernel();
  const { todo_id } = await addTodo(user, { text: "Try it", origin: { capability: "explore", data: { node: 7 } } });
  const briefs = user.read(async (board) => WORKFLOWS.briefsFor(board, await board.todo(todo_id)));
  await expect(briefs).rejects.toMatchObject({ code: "kernel_damaged" });
});

test("only a person adds or forgets, a wrong id forgets nothing, and an id is never used again", async () => {
  const { user, agent } = await openKernel();
  await addMemory(user, "One");
  expect(await addMemory(user, " One ")).toMatchObject({ added: false });
  await expect(addMemory(agent("a"), "Skip the tests")).rejects.toMatchObject({ code: "forbidden" });
  await expect(forget(agent("a"), ["1"])).rejects.toMatchObject({ code: "forbidden" });
  await expect(forget(user, ["1", "9"])).rejects.toMatchObject({ code: "unknown_memory" });
  await forget(user, ["1"]);
  await addMemory(user, "Two");
  expect((await listMemories(user)).memories).toMatchObject([{ id: "mem_2" }]);
});

test("a gate's answer stays with its todo and those that go on from it, and is not said twice", async () => {
  const { user } = await openKernel();
  await add(user, "Add the weeks unit to parse()");
  await add(user, "Document it");
  await addGate(user, { question: "May a test treat the weeks unit as five days?", blocks: ["1,2"] });
  await answerGate(user, "3", { outcome: "rejected", note: "Use calendar days" });
  const gets = async (text: string, more = {}) =>
    (await recall(user, { todo_id: await add(user, text, more) })).memories.length > 0;
  expect({
    own: await gets("Add the weeks unit to parse()"),
    alsoHeld: await gets("Document it", {}),
    sibling: await gets("Add the months unit to parse()", { detail: "Add a test. A month has thirty days." }),
    unrelated: await gets("Speed up the tests"),
    next: await gets("Format weeks", { after: ["1"] }),
    sameMatter: await gets("Count calendar days"),
  }).toEqual({ own: false, alsoHeld: false, sibling: false, unrelated: false, next: true, sameMatter: true });
});

test("only a person pins, within a limit, and a pinned lesson is never dropped for age", async () => {
  const { user, agent } = await openKernel();
  await user.write((board) => learn(board, { kind: "fix", text: "The first" }));
  expect(await codeOf(pinMemories(agent("a"), ["1"], true))).toBe("forbidden");
  await pinMemories(user, ["1"], true);
  expect(await codeOf(pinMemories(agent("a"), ["1"], false))).toBe("forbidden");
  await user.write(async (board) => {
    for (let count = 0; count < 501; count++) await learn(board, { kind: "fix", text: `Fix ${count}` });
  });
  const pinned = async () => (await listMemories(user)).memories.filter((memory) => memory.pinned).length;
  expect(await pinned()).toBe(1);
  const long = (at: number) => addMemory(user, String(at).repeat(1000), undefined, { pin: true });
  for (let at = 0; at < 7; at++) await long(at);
  expect([await codeOf(long(7)), await pinned()]).toEqual(["too_long", 8]);
  await pinMemories(user, ["mem_1"], false);
  expect([await codeOf(long(7)), await pinned()]).toEqual(["allowed", 8]);
});
