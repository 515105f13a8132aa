import { expect, test } from "vitest";
import { caveatsIn, passagesOf, withCaveats, withLastMessage } from "../../src/kernel/state/caveats.js";

test.each([
  ["Added it. I couldn't run the browser tests. All else passes.", ["I couldn't run the browser tests."]],
  ["It assumes UTF-8, e.g. In logs.", ["It assumes UTF-8, e.g. In logs."]],
  ["The retry path is not yet tested.", ["The retry path is not yet tested."]],
  ["Done.\n\n## Known limitations\n\n- Slow on NFS\n2. No IPv6\nFiles:\n- a.ts", ["Slow on NFS", "No IPv6"]],
  [withCaveats("Fertig.", ["Nur\nLinux."]), ["Nur Linux."]],
  ["npm test: 41 passed, 0 skipped. An empty name is not allowed, and cannot be saved.", []],
])("the caveats of %j", (text, caveats) => {
  expect(caveatsIn([text])).toEqual(caveats);
  expect(passagesOf(text).reduce((all, passage) => all + passage.text, "")).toBe(text);
});

test("an empty caveat is refused", () => {
  expect(() => withCaveats("Done.", [" "])).toThrow("A caveat is empty.");
});

test("a last message is kept to its end, unless the report has it", () => {
  const report = { kind: "done", evidence: "Did it." } as const;
  expect(withLastMessage(report, " Did it.\n")).toEqual(report);
  expect(withLastMessage(report, `${"x".repeat(9000)} But no docs.`).last_message).toMatch(/^….{7000,8000}no docs.$/);
});
