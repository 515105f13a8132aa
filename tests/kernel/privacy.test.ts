import { expect, test } from "vitest";
import { redact, restoreHome, scrub } from "../../src/kernel/privacy.js";
import { bounded, LIMITS } from "../../src/kernel/text.js";
import { verdictOf } from "./given.js";

const paths = { home: "/home/me", project: "/home/me/work/app" };
// Put together here, so that no scanner takes this file for a leak.
const random = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8";
const block = (word: string) => `-----${word} OPENSSH PRIVATE KEY-----`;

test.each([
  [`key sk-ant-api03-${random} works`, "key [redacted] works"],
  [`sk-proj-${random}`, "[redacted]"],
  [`ghp_${random} and github_pat_${random}`, "[redacted] and [redacted]"],
  [`xoxb-123-${random}`, "[redacted]"],
  [`AKIA${"ABCD1234".repeat(2)}`, "[redacted]"],
  [`eyJ${random}.${random}.${random}`, "[redacted]"],
  [`Authorization: Bearer ${random}`, "Authorization: Bearer [redacted]"],
  ["postgres://app:hunter2@db/app", "postgres://app:[redacted]@db/app"],
  ["DB_PASSWORD=swordfish make", "DB_PASSWORD=[redacted] make"],
  ["password=swordfish&next=1", "password=[redacted]&next=1"],
  [`AWS_SECRET_ACCESS_KEY = ${random}`, "AWS_SECRET_ACCESS_KEY = [redacted]"],
  [`{"api_key": "${random}"}`, '{"api_key": "[redacted]"}'],
  [`curl --token ${random}`, "curl --token [redacted]"],
  [`a\n${block("BEGIN")}\n${random}\n${block("END")}\nb`, "a\n[redacted]\nb"],
  [`cut short ${block("BEGIN")}\n${random}`, "cut short [redacted]"],
  [`…${random}\n${block("END")} rest`, "[redacted] rest"],
  [`line\\nghp_${random}`, "line\\n[redacted]"],
  [`\x1b[1mghp_${random}`, "\x1b[1m[redacted]"],
  [`key%3Dsk-ant-api03-${random}`, "key%3D[redacted]"],
  [`authorization: bearer ${random}`, "authorization: bearer [redacted]"],
  ['{"password": "correcthorsebattery"}', '{"password": "[redacted]"}'],
  ["PASSWORD=Summer(2024)", "PASSWORD=[redacted]"],
  ["PASSWORD=pass(word)123", "PASSWORD=[redacted]"],
  ["at /home/me/work/app/src/a.ts:3", "at ./src/a.ts:3"],
  ["see /home/me/notes.txt and /home/me", "see ~/notes.txt and ~"],
  ["/Users/other/x and /home/meg/y", "~/x and ~/y"],
  ["file:///home/other/x", "file://~/x"],
  ["C:\\Users\\other\\x", "~\\x"],
])("%j is stored as %j", (text, stored) => {
  expect(redact(text, paths)).toBe(stored);
  expect(redact(stored, paths)).toBe(stored);
});

test.each([
  "Fix the task-list-rendering-in-the-sidebar bug",
  "Use sk-learn-style-estimators-everywhere",
  "token: string is the wrong type",
  "Pass token=None to the lexer",
  "Ask for the password twice",
  "Commit 3f2a9c1d8e7b6a5f4c3d2e1f0a9b8c7d6e5f4a3b",
  "https://example.com/home/feed/1",
  "Fix GET /home/feed/items",
  "Add route `/Users/me/profile`",
  "const token = base64Decode(x);",
  "password=getPassword()",
  "MAX_TOKEN=100000",
  "Drop sk-learn-2-compatibility-shim",
  '{"token": "identifier", "password": "required"}',
  `Rerun task-${random}`,
  "export API_KEY=$FROM_VAULT",
])("%j is left alone", (text) => {
  expect(redact(text, paths)).toBe(text);
});

test("a command comes back whole, though the home folder is not stored", () => {
  const run = "/home/me/bin/check --all";
  const stored = scrub({ run }, paths).run;
  expect(stored).not.toContain("/home/me");
  expect(restoreHome(stored, paths.home)).toBe(run);
});

test.each([
  ["text", "x".repeat(LIMITS.text), "allowed"],
  ["text", "x".repeat(LIMITS.text + 1), "too_long"],
  ["evidence", "x".repeat(LIMITS.evidence + 1), "too_long"],
  ["text", " \n", "empty_text"],
  ["text", "a\0b", "bad_encoding"],
  ["command", "API_KEY=dummy-value npm test", "allowed"],
  ["command", `curl -u me:ghp_${random}`, "secret_in_command"],
] as const)("bounds on %s, case %#", (kind, value, verdict) => {
  expect(verdictOf(() => bounded(kind, value))).toBe(verdict);
});
