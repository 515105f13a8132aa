import { describe, expect, test } from "vitest";
import { decideEdit } from "../../src/kernel/edits.js";
import { decideCompletion, objectionTo } from "../../src/kernel/turn/completion.js";
import { decideReport, resumableWork, routeWork } from "../../src/kernel/turn/work.js";
import { added, claimed, given, NOW, verdictOf } from "./given.js";

const report = { kind: "done", evidence: "Did it." };
const validation = { passed: true, exit_code: 0, output_tail: "", commands: ["test"] };
const policy = (changes: object) => ({ type: "goal_changed", changes });
const reviewed = (state: string) => ({
  type: "review_changed",
  todo_id: "todo_1",
  review: { state, rounds: 0, author: "author", ref: "r", report },
});
const WORK = {
  report,
  validation,
  checkedUnder: { checks: [{ command: "test" }], policy: { protect: [] }, paths: ["src/a"] },
  delivery: { to: "in_place" },
};

function complete(events: object[], work: object = {}) {
  const { goal, todo } = given(policy({ validate: "test" }), added(2, { after: ["todo_1"] }), ...events);
  const decided = decideCompletion(goal, todo(), [todo(2)], { ...WORK, ...work }, NOW);
  return decided.map(({ type, actor }) => `${type} ${actor ?? ""}`.trim());
}

describe("the events", () => {
  const held = [added(1), claimed(1)];
  const accepted = ["work_accepted a", "turn_ended a"];
  test.for([
    ["done", held, {}, [...accepted, "todo_completed a", "hold_lifted loopx"]],
    ["progress", held, { report: { ...report, kind: "progress" } }, accepted],
    [
      "a monitor",
      [added(1, { kind: "monitor", cadence_seconds: 9 }), claimed(1)],
      {},
      [...accepted, "todo_deferred loopx"],
    ],
    [
      "an outside commit",
      held,
      { delivery: { to: "in_place", commit: "c", awaited: true } },
      [...accepted, "todo_completed a", "commit_awaited loopx"],
    ],
    ["the queue", held, { delivery: { to: "queue", old: "a", new: "b" } }, ["landing_recorded a"]],
    ["a review", held, { delivery: { to: "review", ref: "r" } }, ["work_saved", "review_changed", "turn_ended a"]],
  ])("%s", ([, events, work, expected]) => {
    expect(complete(events, work)).toEqual(expected);
  });

  test("approved work is credited to its author, whichever lane lands it", () => {
    const events = [added(1), reviewed("approved"), claimed(1)];
    expect(complete(events, { delivery: { to: "queue" } })).toEqual(["landing_recorded author"]);
    expect(complete(events, { delivery: { to: "landed", commit: "c" } })).toEqual([
      "work_accepted author",
      "turn_ended a",
      "review_changed author",
      "todo_completed author",
      "hold_lifted loopx",
    ]);
  });
});

describe("objections", () => {
  const edit = (changes: object) => ({ type: "todo_edited", todo_id: "todo_1", changes });
  test.for([
    ["a failed check", [], { validation: { ...validation, passed: false } }, "validation_failed"],
    ["no check where one is set", [], { validation: undefined }, "checks_changed"],
    ["another validator", [policy({ validate: "other" })], {}, "checks_changed"],
    [
      "a failure of the old validator",
      [policy({ validate: "other" })],
      { validation: { passed: false } },
      "checks_changed",
    ],
    ["a new validator on the todo", [edit({ validate: "own" })], {}, "checks_changed"],
    ["a new reviewer", [policy({ review: "r" })], {}, "checks_changed"],
    ["a newly protected path that it changed", [policy({ protect: ["src"] })], {}, "checks_changed"],
    ["a newly protected path that it left alone", [policy({ protect: ["docs"] })], {}, "allowed"],
    ["a validator that was removed", [policy({ validate: null })], {}, "allowed"],
    ["a gate", [{ type: "hold_added", todo_id: "todo_1", on: "todo_9" }], {}, "not_ready"],
    ["an edit", [{ type: "claim_outdated", todo_id: "todo_1" }], {}, "todo_changed"],
    [
      "any of them once the branch has moved",
      [policy({ validate: "other" })],
      { delivery: { to: "landed" } },
      "allowed",
    ],
  ])("%s", ([, events, work, verdict]) => {
    expect(verdictOf(() => complete([added(1), claimed(1), ...events], work))).toBe(verdict);
  });

  test("a red commit that reproduces a bug may stay on its own branch, but not join the integration branch", () => {
    const { goal, todo } = given(policy({ validate: "test" }), added(1, { expect_fail: "repro" }), claimed(1));
    const checkedUnder = { ...WORK.checkedUnder, checks: [{ command: "repro", mustFail: true }] };
    const to = (to: string) => objectionTo(goal, todo(), { ...WORK, checkedUnder, delivery: { to } })?.code;
    expect([to("own_branch"), to("queue")]).toEqual([undefined, "checks_changed"]);
  });
});

test.for([
  [{ land: "branch" }, {}, true, "queue"],
  [{ land: "branch" }, {}, false, "in_place"],
  [{ land: "pr" }, {}, false, "own_branch"],
  [{}, { review: "r" }, undefined, "in_place"],
  [{ land: "off" }, { review: "r" }, true, "review"],
  [{ land: "branch", kind: "plan" }, { review: "r" }, true, "in_place"],
  [{ land: "branch", origin: { review: false } }, { review: "r" }, true, "queue"],
  [{ land: "off", kind: "review" }, { review: "r" }, true, "in_place"],
])("work on %j under %j, with a commit: %s, goes to %s", ([fields, rules, commit, to]) => {
  const { goal, todo } = given(policy(rules), added(1, fields));
  expect(routeWork(goal.policy, todo(), commit).to).toBe(to);
});

test.for([
  ["changes and no report", {}, undefined, true, { failure: "It ended without a report." }],
  ["a report and no change", {}, report, false, { failure: expect.stringContaining("changed nothing") }],
  ["a reason for no change", {}, { ...report, no_change: "Done before" }, false, { no_change: "Done before" }],
  ["such a reason beside changes", {}, { ...report, no_change: "Done before" }, true, { no_change: undefined }],
  ["a command that changed nothing", { run: "true" }, report, false, report],
  ["a review with no verdict", { kind: "review" }, report, false, { failure: "The review ended with no verdict." }],
])("the report after %s", ([, fields, said, changed, expected]) => {
  expect(decideReport(given(added(1, fields), claimed(1)).todo(), said, { changed })).toMatchObject(expected);
});

test.for([
  ["a person rewords a running todo", [claimed(1)], { text: "B" }, "user", ["claim_outdated"]],
  ["a person adds detail", [claimed(1)], { detail: "More" }, "user", ["claim_outdated"]],
  ["a person changes its priority", [claimed(1)], { priority: "P0" }, "user", []],
  ["its holder adds detail", [claimed(1)], { detail: "More" }, "a", []],
  ["its holder edits it after reporting", [claimed(1, { report })], { detail: "More" }, "a", []],
  [
    "a person rewords what their agent runs",
    [claimed(1, { agent: "user" })],
    { text: "B" },
    "user",
    ["claim_outdated"],
  ],
  ["a person rewords approved work", [reviewed("approved")], { text: "B" }, "user", ["review_changed"]],
])("%s", ([, events, changes, id, more]) => {
  const decided = decideEdit(given(added(1), ...events).todo(), changes, { id });
  expect(decided.map(({ type }) => type)).toEqual(["todo_edited", ...more]);
});

test("a todo that is landing cannot be reworded", () => {
  const todo = given(added(1), claimed(1, { landing: {} })).todo();
  expect(verdictOf(() => decideEdit(todo, { text: "B" }, { id: "user" }))).toBe("landing_in_progress");
});

test("saved work is resumed for the same text, and when format 1 stored none", () => {
  const resumes = (text?: string) => resumableWork({ text: "B", saved: { ref: "r", text } }) !== undefined;
  expect([resumes("B"), resumes(undefined), resumes("A")]).toEqual([true, true, false]);
});
