import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { causeFirst, tailWithCause, tellingLines } from "../../src/kernel/check-output.js";

/** What the real tool printed, less its stack frames. */
const outputOf = (tool: string) => readFileSync(new URL(`outputs/${tool}.txt`, import.meta.url), "utf8");

test.each([
  ["tap", /^not ok 2 - parses weeks\nExpected values to be strictly equal:\n2 !== 3\n/],
  ["spec", /^✖ parses weeks.*\nAssertionError.*\n2 !== 3\n/],
  ["vitest", /^× parses weeks.*\nFAIL b.test.js.*\nAssertionError: expected 2 to be 3/],
  ["pytest", /^E assert \(1 \+ 1\) == 3\nFAILED test_a.py::test_weeks/],
  ["cargo", /^test weeks \.\.\. FAILED\n.*panicked at src\/lib.rs.*\nassertion `left == right` failed\n/],
  ["tsc", /^a.ts\(1,7\): error TS2322/],
])("the failure and its cause are picked from the output of %s", (tool, expected) => {
  expect(tellingLines(`${"Starting\n".repeat(4)}${outputOf(tool)}Bye`).join("\n")).toMatch(expected);
});

test("a test that passes is no failure whatever its name, and unknown output gives its end", () => {
  expect(tellingLines("ok 1 - throws error: bad\nnot ok 2 - later # TODO\nb\nc\n", 2)).toEqual(["b", "c"]);
});

test("a failure far above the end survives the cut, and comes first on a screen", () => {
  const output = `${outputOf("tap")}${"ok 9 - fine\n".repeat(1000)}# duration_ms 9`;
  const cut = tailWithCause(output);
  expect(cut).toMatch(/^not ok 2 - parses weeks\n[\s\S]*\n…\nok 9 - fine\n[\s\S]*# duration_ms 9$/);
  expect(cut.length).toBeLessThanOrEqual(4000);
  expect(tellingLines(cut, 3)).toEqual(tellingLines(output, 3));
  expect(causeFirst(output)).toMatch(/^not ok 2/);
});
