import { expect, test } from "vitest";
import { decideRoundEnd, needsVerdict } from "../../src/kernel/acceptance.js";
import { parseCriterionId } from "../../src/kernel/criteria.js";

const now = { work: 2, tip: "b" };
const judged = (met: boolean, more = {}, verdict = {}) => ({
  id: "criterion_1",
  text: "It works",
  verdict: { met, evidence: "seen", by: "bot", at: 0, ...now, ...verdict },
  ...more,
});

test.each([
  ["a verdict on the product as it is stands", judged(true), false],
  ["new work outdates a pass", judged(true, {}, { work: 1 }), true],
  ["a merge of the base pays no agent", judged(true, {}, { tip: "a" }), false],
  ["a merge of the base runs a command again", judged(true, { check: "true" }, { tip: "a" }), true],
  ["a person's pass stands", judged(true, { check: "false" }, { by: "user", work: 1, tip: "a" }), false],
  ["a person's failure is judged again after new work", judged(false, {}, { by: "user", work: 1 }), true],
])("%s", (_, criterion, expected) => {
  expect(needsVerdict(criterion, now)).toBe(expected);
});

test.each([
  ["a first failure becomes a todo", [judged(false)], 0, { next: "fix", idleRounds: 1 }],
  ["a second round with nothing new asks", [judged(false)], 1, { next: "ask", idleRounds: 2 }],
  ["meeting something new goes on", [judged(false), judged(true)], 1, { next: "fix", idleRounds: 0 }],
  ["meeting one again is nothing new", [judged(false), judged(true, { was_met: true })], 1, { next: "ask" }],
  ["nor is a command that always passed", [judged(false), judged(true, { baseline: "passed" })], 1, { next: "ask" }],
  ["meeting all starts the count afresh", [judged(true, { was_met: true })], 1, { next: "nothing", idleRounds: 0 }],
])("%s", (_, criteria, idle, expected) => {
  expect(decideRoundEnd(criteria, now, idle)).toMatchObject(expected);
});

test("a failure is acted on once for each version of the product", () => {
  expect(decideRoundEnd([judged(false, { answered_at: 2 })], now, 1)).toBeUndefined();
  expect(decideRoundEnd([judged(false, { answered_at: 1 })], now, 0)?.next).toBe("fix");
});

test("a criterion is named as people type it", () => {
  for (const name of ["3", "c3", " C3 ", "criterion_3", 3]) expect(parseCriterionId(name)).toBe("criterion_3");
  expect(() => parseCriterionId("todo_3")).toThrow("is not a criterion");
});
