import { describe, expect, test } from "vitest";
import { verifyState } from "../../src/control/admin/replay.js";
import { claimTodo, releaseClaim } from "../../src/control/claims/claims.js";
import { addCriterion, editCriterion, removeCriterion } from "../../src/control/criteria/edit.js";
import { listCriteria } from "../../src/control/criteria/view.js";
import { answerGate, listGates } from "../../src/control/gates/gates.js";
import { pageText } from "../../src/control/plan/page.js";
import { parsePlan, planAsToml } from "../../src/control/plan/parse.js";
import { requestPlan } from "../../src/control/plan/request.js";
import { readPlan, showPlan, submitPlan } from "../../src/control/plan/submit.js";
import { setGoal } from "../../src/control/project/goals.js";
import { setQuota } from "../../src/control/quota/budget.js";
import { addTodo } from "../../src/control/todos/add.js";
import { cancelTodo, editTodo, retryTodo, supersedeTodo } from "../../src/control/todos/edit.js";
import { listTodos } from "../../src/control/todos/list.js";
import { status } from "../../src/control/views/status.js";
import { finishedCounts } from "../../src/kernel/state/outcome.js";
import { lane, PLAN, planningBoard, submit } from "./planning.js";
import { add, codeOf, complete, todo } from "./steps.js";

describe("asking for a plan", () => {
  test.each([
    [{ text: " \n" }, "empty_text"],
    [{ text: "…" }, "empty_text"],
    [{ specification: { name: "SPEC.md", text: "\n# \n" } }, "empty_text"],
    [{ text: "This", specification: { name: "SPEC.md", text: "That" } }, "bad_usage"],
    [{ specification: { name: "SPEC.md", text: "x".repeat(300_000) } }, "too_long"],
  ])("bad input %# adds nothing", async (input, code) => {
    const { user } = await planningBoard();
    expect(await codeOf(requestPlan(user, input))).toBe(code);
    expect((await listTodos(user)).todos).toEqual([]);
  });

  test("it needs a model lane and a person, and goes to the lane that plans", async () => {
    const shell = await planningBoard('[[lane]]\nid = "sh"\nagent = "shell"\nworkspace = "shared"\n');
    expect(await codeOf(requestPlan(shell.user, { text: "This" }))).toBe("no_model_lane");
    const { user, agent } = await planningBoard(lane("bot") + lane("lead", "plans = true"));
    expect(await codeOf(requestPlan(agent("bot"), { text: "This" }))).toBe("forbidden");
    await requestPlan(user, { text: "This" });
    expect(await todo(user, 1)).toMatchObject({ kind: "plan", for_role: "lead" });
    // With no runner, its todos would start with no gate.
    expect(await codeOf(claimTodo(agent("lead"), { id: "1" }))).toBe("not_ready");
  });

  test("its sentence becomes the objective where there is none, or only that of a dropped plan", async () => {
    const { user } = await planningBoard();
    const objectiveAfter = async (text: string) => {
      const { todo_id } = await requestPlan(user, { text });
      await cancelTodo(user, todo_id);
      return (await status(user)).objective;
    };
    expect(await objectiveAfter("First")).toBe("Test objective");
    await setGoal(user, { objective: "" });
    expect([await objectiveAfter("Exprot CSV"), await objectiveAfter("Export CSV")]).toEqual([
      "Exprot CSV",
      "Export CSV",
    ]);
    await add(user, "Work on it");
    expect(await objectiveAfter("More")).toBe("Export CSV");
  });

  test("the same request is paid for once, and a changed specification is not taken for it", async () => {
    const { user, turnOn } = await planningBoard();
    const specification = { name: "docs/SPEC.md", text: "---\ndraft: true\n---\n# Export\n\nAs CSV.\n" };
    await requestPlan(user, { specification });
    expect(await todo(user, 1)).toMatchObject({ text: "Plan: Export (SPEC.md)", detail: specification.text.trim() });
    expect(await requestPlan(user, { specification })).toMatchObject({ todo_id: "todo_1", added: false });
    const { planner, end } = await turnOn("todo_1");
    await submit(planner, PLAN);
    await end();
    expect(await requestPlan(user, { specification })).toMatchObject({ added: false, gate_id: "todo_5" });
    const changed = { ...specification, text: "# Export\n\nAs JSON." };
    expect(await codeOf(requestPlan(user, { specification: changed }))).toBe("plan_exists");
  });
});

describe("a planner's draft", () => {
  test("it lists, edits and drops its staged todos, and nobody else sees them", async () => {
    const { user, planning } = await planningBoard();
    const { planner } = await planning();
    await submit(planner, PLAN);
    await editTodo(planner, "2", { text: "Write the rows", write_scopes: ["src/**"], validate: "" });
    await cancelTodo(planner, "3");
    expect((await listTodos(planner)).todos.slice(1)).toMatchObject([
      { text: "Write the rows", write_scopes: ["src/**"], validate: null, staged: true },
      { text: "Explain it", after: ["todo_2"], staged: true },
    ]);
    expect(await codeOf(editTodo(planner, "2", { after: ["4"] }))).toBe("dependency_cycle");
    expect(await codeOf(editTodo(planner, "2", { text: "Explain it" }))).toBe("duplicate_todo");
    expect((await listTodos(user)).todos).toHaveLength(1);
    expect(await codeOf(editTodo(user, "2", { text: "Mine" }))).toBe("unknown_todo");
    await expect(verifyState(user)).resolves.toMatchObject({ goals: 1 });
  });

  test("what could never be done is refused while the turn goes on", async () => {
    const { planning } = await planningBoard(lane("bot") + lane("writer", "only_role = true"));
    const { planner } = await planning();
    await expect(add(planner, "Docs", { for_role: "writter" })).rejects.toMatchObject({
      code: "unknown_role",
      hint: expect.stringContaining('"writer"'),
    });
    expect(await codeOf(add(planner, "Build", { run: "make" }))).toBe("no_lane");
    expect(await codeOf(add(planner, "Docs", { criteria: ["C7"] }))).toBe("unknown_criterion");
    expect(await codeOf(complete(planner))).toBe("plan_incomplete");
    await addCriterion(planner, { text: "It is explained" });
    const id = await add(planner, "Docs", { for_role: "writer" });
    expect(await codeOf(editTodo(planner, id, { for_role: "nobody" }))).toBe("unknown_role");
    await expect(complete(planner)).rejects.toMatchObject({
      code: "criterion_unserved",
      message: "No todo serves C1.",
    });
    await editTodo(planner, id, { criteria: ["C1"] });
    expect(await codeOf(complete(planner, { kind: "progress" }))).toBe("plan_incomplete");
    expect(await complete(planner)).toMatchObject({ reported: true });
  });

  test.each([
    [{ todos: [{ text: "A", for_role: "nobody" }] }, /^The todo "A": No lane has the role nobody/],
    [{ todos: [{ text: "A" }, { text: "B", after: [1] }] }, /no todo of the plan has the id "1"/],
    [{ todos: [{ text: "A", criteria: ["csv"] }] }, /there is no criterion "csv"/],
    [{ criteria: [{ text: "True" }], todos: [{ text: "A" }] }, /No todo serves "True"/],
    [{ todos: [{ text: "A" }, { text: "A", detail: "More" }] }, /another has the same text/],
    [{ todos: [{ text: "A", write_scope: ["a"] }] }, /todos\[0\]: unknown key "write_scope"/],
    [{ todos: [{ id: 1, text: "A", after: [1] }] }, /would wait for each other/],
  ])("a whole plan with a mistake leaves the draft as it was: %j", async (plan, message) => {
    const { planning } = await planningBoard();
    const { planner } = await planning();
    const { changed: _, ...draft } = await submit(planner, PLAN);
    await expect((async () => submit(planner, plan))()).rejects.toThrow(message);
    expect(await showPlan(planner)).toEqual(draft);
  });

  test("a second hand-in replaces the first, and a turn that is stopped leaves nothing", async () => {
    const { user, planning } = await planningBoard();
    const { planner } = await planning();
    await submit(planner, PLAN);
    const again = await submit(planner, { criteria: [{ id: 9, text: "New" }], todos: [{ text: "A", criteria: [9] }] });
    expect(again).toMatchObject({ criteria: [{ text: "New" }], todos: [{ criteria: ["criterion_1"] }] });
    await releaseClaim(user, { id: "1" });
    expect((await listCriteria(user)).criteria).toEqual([]);
  });
});

describe("the gate of a plan", () => {
  test("one gate holds it all, shows every command whole, and approving it allows them", async () => {
    const { user, planned } = await planningBoard();
    const check = `true \x1b[2K\r# ${"long ".repeat(200)}\n  C9  rm -r .`;
    await planned({ ...PLAN, criteria: [{ ...PLAN.criteria[0], check }, PLAN.criteria[1]] });
    const { gates } = await listGates(user);
    expect(gates).toMatchObject([{ gate_id: "todo_5", gate: { cause: "plan" } }]);
    expect(gates[0].detail).toContain(`$ true ^[[2K^M# ${"long ".repeat(200)}\n      >   C9  rm -r .`);
    expect(gates[0].detail).toContain("must pass $ node rows.js");
    expect(gates[0].detail).not.toContain("cost");
    expect(await status(user)).toMatchObject({ criteria: null, counts: { ready: 0 } });

    await answerGate(user, "5", { outcome: "approved" });
    expect(await todo(user, 2)).toMatchObject({ ready: true, validate: "node rows.js", notes: [] });
    expect((await listCriteria(user)).criteria).toMatchObject([{ draft: false, proposed: false }, { draft: false }]);
    expect((await listGates(user)).gates).toEqual([]);
  });

  test("a person edits it with the ordinary commands", async () => {
    const { user, planned, page, order } = await planningBoard();
    await planned();
    await cancelTodo(user, "3");
    await editTodo(user, "2", { validate: "", write_scopes: ["lib"] });
    await editCriterion(user, "C1", { check: "mine" });
    await removeCriterion(user, "C2");
    await addTodo(user, { text: "Polish", after: ["4"] });
    await supersedeTodo(user, "6", { text: "Tidy" });
    expect((await addTodo(user, { text: "Unrelated" })).warnings).toEqual([expect.stringContaining("--after 5")]);
    expect(await order()).toEqual(["Write rows", "Explain it todo_2", "Tidy todo_4"]);
    expect(await page()).toMatch(/\$ mine\n[\s\S]*writes lib/);
    expect(await page()).not.toMatch(/rows\.js|C2/);
    await retryTodo(user, "3");
    expect(await todo(user, 3)).toMatchObject({ waiting_on: ["todo_2", "todo_5"] });

    await answerGate(user, "5", { outcome: "approved" });
    expect(await todo(user, 2)).toMatchObject({ ready: true, validate: null });
    expect(await todo(user, 4)).toMatchObject({ status: "open", waiting_on: ["todo_2"], criteria: [] });
    await expect(verifyState(user)).resolves.toMatchObject({ goals: 1 });
  });

  test("a person edits the whole of it as TOML", async () => {
    const { user, planned, order } = await planningBoard();
    await planned();
    const { document } = await readPlan(user);
    const text = planAsToml(document);
    const apply = (edited: string, basis?: typeof document) => submitPlan(user, parsePlan("plan", edited), { basis });
    expect(await apply(text)).toMatchObject({ changed: false });
    await expect(apply(text.replace("Write rows", "Lost").replace("[3]", "[33]"))).rejects.toThrow('the id "33"');
    expect((await readPlan(user)).document).toEqual(document);

    const edited = `${text
      .replace(/\[\[todo\]\]\nid = 3[^[]*(\[[^[][^[]*)*/, "")
      .replace(/\[\[criterion\]\]\nid = "C2"\n.*/, "")
      .replace("after = []", 'after = ["new"]')
      .replace("node rows.js", "node mine.js")}
[[todo]]\nid = "new"\ntext = "Prepare"\ncriteria = ["fast"]\n[[criterion]]\nid = "fast"\ntext = "It is fast"`;
    expect(await apply(edited, document)).toMatchObject({
      criteria: [{ text: "It exports CSV" }, { text: "It is fast", draft: true }],
      todos: [{ criteria: ["criterion_3"] }, { validate: "node mine.js" }, { criteria: [] }],
    });
    expect(await order()).toEqual(["Prepare", "Write rows todo_6", "Explain it todo_2"]);
    expect(await todo(user, 6)).toMatchObject({ ready: false });
    expect(await codeOf(apply(text, document))).toBe("plan_changed");
  });

  test.each([
    "a 'b' \"c\" \\d",
    "'''\n\"\"\"",
    "ends in '",
    "two\n\tlines\\",
    "\x1b[m\x7f\u202e",
    "日本語 # no comment",
  ])("%j comes back from the editor as it went in", (text) => {
    const { criteria } = parsePlan("plan", planAsToml({ criteria: [{ text: "T", check: text }], todos: [] }));
    expect(criteria[0].check).toBe(text);
  });

  test("JSON may come in a fence, with a comment and a last comma", () => {
    const pasted = '```json\n// From a chat\n{"todos": [{"text": "It\\u0027s",}]}\n```';
    expect(parsePlan("plan", pasted).todos).toMatchObject([{ text: "It's" }]);
    expect(() => parsePlan("plan", '{"todos": [\n{"text" 1}]}')).toThrow(/not valid JSON.*\(2:9\)/);
  });

  test("a rejection drops it, and with a note asks for another draft", async () => {
    const { user, planned, turnOn } = await planningBoard();
    await planned();
    const { plan_todo_id } = await answerGate(user, "5", { outcome: "rejected", note: "One todo is enough" });
    expect((await listCriteria(user)).criteria).toEqual([]);
    expect(await user.read(async ({ goal }) => finishedCounts(goal))).toMatchObject({ done: 0, cancelled: 0 });
    expect((await user.read((board) => board.todo("6"))).plan?.rejected).toMatchObject({
      note: "One todo is enough",
      draft: expect.stringContaining("Add the flag"),
    });

    const { planner, end } = await turnOn(String(plan_todo_id));
    await add(planner, "Write rows");
    await end();
    expect(pageText(await showPlan(user))).toContain("None, so the goal is done when its todos are");
    await cancelTodo(user, "8", "Never mind");
    expect(await todo(user, 8)).toMatchObject({ answer: { outcome: "rejected" } });
    expect((await status(user)).counts).toMatchObject({ open: 0, blocked: 0, gates: 0 });
  });

  test.each([
    ["", ["command"]],
    ["sandbox = true", []],
  ])("with --yes and lanes that have %j, the gates are %j", async (sandbox, causes) => {
    const { user, planned } = await planningBoard(lane("bot", sandbox) + lane("other", "only_role = true"));
    await planned(PLAN, { yes: true });
    expect((await listGates(user)).gates.map(({ gate }) => gate?.cause)).toEqual(causes);
    expect(await todo(user, 2)).toMatchObject({ validate: sandbox ? "node rows.js" : null });
    expect((await listCriteria(user)).criteria[0]).toMatchObject({ draft: false, proposed: true });
  });

  test("its cost comes from the todos that were done, and is set against the quota", async () => {
    const { user, planned, page, turnOn } = await planningBoard();
    for (const cost_usd of [1, 3]) await (await turnOn(await add(user, `$${cost_usd}`))).end({ tokens: 9, cost_usd });
    await planned();
    await setQuota(user, { max_usd: 9 });
    expect(await page()).toContain("About $6.00 for the todos: 2 earlier todos took $1.00 to $3.00 each");
    expect(await page()).toContain("The quota has only $5.00 left");
  });
});
