import fc from "fast-check";
import stringWidth from "string-width";
import { expect, test, vi } from "vitest";
import { fromAnsi, lookOf, paint } from "../../src/tui/ansi.js";
import { editForm, newForm } from "../../src/tui/dialog.js";
import { ASCII_FOR } from "../../src/tui/glyphs.js";
import { InputDecoder } from "../../src/tui/terminal/input.js";
import { fit, line, plain, widthOf, wrap } from "../../src/tui/text.js";
import { bad, bold, TODO_MARKS, WORKER_MARKS } from "../../src/tui/theme.js";

const PIECES = [
  "a",
  "word",
  " ",
  "日本",
  "😀",
  "👩‍👩‍👧",
  "é",
  "❤️",
  "\n",
  "\t",
  "\x1b[31m",
  "\x1b]0;x\x07",
  "\x9b",
  "\u202e",
  "─",
];
const awkward = fc.array(fc.constantFrom(...PIECES), { maxLength: 30 }).map((pieces) => pieces.join(""));

test("any text fits any width exactly, and holds nothing that a terminal would act on", () => {
  fc.assert(
    fc.property(awkward, fc.integer({ min: 1, max: 40 }), (text, width) => {
      const shown = plain(fit(text, width));
      expect(stringWidth(shown)).toBe(width);
      expect(shown).not.toMatch(/[\p{Cc}\u202e]/u);
      expect(paint(fit(text, width), { color: true, unicode: false })).toMatch(new RegExp(`^[ -~]{${width}}$`));
    }),
  );
});

test("wrapping keeps every character, within the width", () => {
  fc.assert(
    fc.property(awkward, fc.integer({ min: 4, max: 40 }), (text, width) => {
      const lines = wrap(text, width, 2);
      expect(Math.max(...lines.map(widthOf))).toBeLessThanOrEqual(width);
      expect(lines.map(plain).join("").replaceAll(" ", "")).toBe(plain(line(text)).replaceAll(" ", ""));
    }),
  );
  expect(wrap("one two three four", 9, 2).map(plain)).toEqual(["one two", "  three", "  four"]);
});

test("each symbol is one cell wide and has an ASCII stand-in, and no two states of a todo look alike", () => {
  for (const [symbol, ascii] of ASCII_FOR)
    expect([stringWidth(symbol), /^[!-~]$/.test(ascii)], symbol).toEqual([1, true]);
  const glyphs = Object.values(TODO_MARKS).map(({ glyph }) => ASCII_FOR.get(glyph));
  expect(new Set(glyphs).size).toBe(glyphs.length);
  for (const { glyph } of [...Object.values(WORKER_MARKS), ...Object.values(TODO_MARKS)])
    expect(ASCII_FOR.has(glyph), glyph).toBe(true);
});

test.each([
  [{ LANG: "en_US.UTF-8" }, "\x1b[1;31m✗ x\x1b[0m"],
  [{ LANG: "en_US.UTF-8", NO_COLOR: "1" }, "\x1b[1m✗ x\x1b[0m"],
  [{ LANG: "en_US.UTF-8", LC_ALL: "C" }, "\x1b[1;31mx x\x1b[0m"],
  [{ LC_CTYPE: "C.utf8", NO_COLOR: "" }, "\x1b[1;31m✗ x\x1b[0m"],
])("paints for %o", (env, painted) => {
  expect(paint(bold(bad("✗ x")), lookOf(env))).toBe(painted);
});

test("a lane's colours are kept, across lines too, and its other sequences are dropped", () => {
  const lines = fromAnsi("\x1b[1;38;5;208mhot\x1b[22m\x1b[2J\x1b]0;title\x07 warm\nstill\x1b[39m plain");
  expect(lines.map((each) => paint(each, { color: true, unicode: true }))).toEqual([
    "\x1b[1;38;5;208mhot\x1b[0m\x1b[38;5;208m warm\x1b[0m",
    "\x1b[38;5;208mstill\x1b[0m plain",
  ]);
});

function decoded(...chunks: string[]) {
  const inputs = [];
  const decoder = new InputDecoder((input) => inputs.push(input));
  for (const chunk of chunks) decoder.push(chunk);
  return inputs;
}

test("input is the same however it is cut into chunks", () => {
  const sent = "c\r\x1b[A\x1bOB\x1b[1;5C\x1b[6~\x1b[Z\x11\x1d日\x1b[<0;3;4M\x1b[<65;1;1M\x1b[200~q\rX\x1b[201~y";
  const summary = (inputs) => inputs.map(({ name, text, action, x, y }) => name ?? text ?? `${action} ${x},${y}`);
  const expected = [
    ..."c Enter Up Down Right PgDn Shift-Tab Ctrl-q Ctrl-] 日".split(" "),
    "click 2,3",
    "down 0,0",
    "q\nX",
    "y",
  ];
  expect(summary(decoded(sent))).toEqual(expected);
  expect(summary(decoded(...sent))).toEqual(expected);
});

test("Esc alone is a key once nothing follows it", async () => {
  const inputs = decoded("\x1b");
  expect(inputs).toEqual([]);
  await vi.waitFor(() => expect(inputs).toMatchObject([{ name: "Esc" }]), { timeout: 30_000 });
});

test.each([
  ["ab\x1b[DX", "aXb"],
  ["a👩‍👩‍👧\x7f", "a"],
  ["one two\x17", "one "],
  ["one two\x01X\x05Y", "Xone twoY"],
  ["one two\x1bb\x0b", "one "],
  ["ab\x01\x1b[3~", "b"],
  ["\x1b[200~a\r\nb\x1b[2J\x1b[201~", "a\nb"],
])("a field is edited as in a shell: %j", (keys, value) => {
  const form = newForm({ title: "", verb: "", fields: [{ name: "text", label: "", value: "" }], submit() {} });
  expect(decoded(keys).reduce(editForm, form).fields[0].value).toBe(value);
});
