// The diff view by itself, on what git prints.
import { chmodSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parsePatch } from "../../../src/kernel/history/patch.js";
import { paint } from "../../../src/tui/ansi.js";
import { placeOf } from "../../../src/tui/diff/items.js";
import { editorArgs } from "../../../src/tui/diff/programs.js";
import { versionsOf } from "../../../src/tui/diff/versions.js";
import { DiffView } from "../../../src/tui/diff/view.js";
import { plain, widthOf } from "../../../src/tui/text.js";
import { Repository } from "../../../src/workspace/repository.js";
import { Sandbox } from "../../support/sandbox.js";

const AREA = { width: 70, height: 24 };
const patchOf = (path: string, ...rows: string[]) => `diff --git a/${path} b/${path}\n${rows.join("\n")}\n`;
const viewOf = (patch: string, comments = []) =>
  new DiffView({ files: parsePatch(patch).files, remarks: [] }, comments);
const drawn = (view: DiffView, area = AREA) => view.draw({ ...area, title: "Diff" });
const screen = (view: DiffView, area = AREA) => drawn(view, area).map(plain).join("\n");
const cursorRow = (view: DiffView) => /›(.*?) *[│┃]$/m.exec(screen(view))?.[1].trim();
const numbers = (count: number) => Array.from({ length: count }, (_, index) => `line ${index + 1}`);

const TWO_FILES =
  patchOf("a.ts", "@@ -7,3 +7,3 @@ f()", " same", "--- old", "+++ new", " same", "@@ -40 +40,0 @@", "-Gone") +
  patchOf("b.ts", "@@ -0,0 +1,2 @@", "+one", "+gone");

test("odd names, renames, modes, binaries, CRLF, tabs and escape sequences are shown, and none is obeyed", () => {
  const files = {
    "x b/y.txt": "a\n",
    "old name": "kept\n",
    "run.sh": "true\n",
    "dos.txt": "a\r\nb\r\n",
    "eol.txt": "a\n",
  };
  const box = new Sandbox({ files });
  box.git("mv", "old name", 'né"w\tname');
  chmodSync(join(box.project, "run.sh"), 0o755);
  box.write("x b/y.txt", "\tone\t日本\tx\n\x1b]0;owned\x07\x1b[2Jhidden \u202eevil");
  box.write("dos.txt", "a\r\nc\r\n");
  box.write("eol.txt", "a\r\n");
  box.write("new\nline\x1b[31m.bin", Buffer.from([0, 1, 2]));
  box.commit("Odd");
  const rows = drawn(viewOf(box.git("diff", "HEAD^")), { width: 130, height: 40 });
  const shown = rows.map(plain).join("\n");
  for (const text of [
    '─ né"w  name · renamed from old name ',
    "─ run.sh · made executable ",
    "─ new^Jline^[[31m.bin · added · binary ",
    "─ x b/y.txt ",
    "2 +c  ",
    "1 +a^M ",
    "1 +    one 日本    x ",
    "2 +^[]0;owned^G^[[2Jhidden <202e>evil (no newline at the end)",
  ])
    expect(shown, shown).toContain(text);
  expect(new Set(rows.map(widthOf))).toEqual(new Set([130]));
  const painted = rows.map((row) => paint(row, { color: true, unicode: true })).join("");
  // biome-ignore lint/suspicious/noControlCharactersInRegex: only styles and column moves may be left
  expect(painted.replace(/\x1b\[[\d;]*[mG]/g, "")).not.toMatch(/\p{Cc}/u);
});

test("code has its language's colours, from the terminal's own, and the changed words are marked", () => {
  const rows = [
    "@@ -5,3 +5,4 @@",
    "  * if it can */",
    '-const a = f(1, "<x>");',
    "+// Unrelated",
    '+const a = f(22, "<x>");',
  ];
  const styleOf = (row: string, text: string) =>
    drawn(viewOf(patchOf("a.ts", ...rows)))
      .find((each) => plain(each).includes(row))
      .find((span) => span.text.includes(text)).style;
  expect(styleOf("+const", "const").color).toBe("35");
  expect(styleOf("+const", '"<x>"').color).toBe("33");
  expect(styleOf("+const", "22")).toEqual({ color: "32", inverse: true });
  expect(styleOf("-const", "1")).toEqual({ color: "31", inverse: true });
  expect(styleOf("-const", "const")).toMatchObject({ color: "31" });
  expect(styleOf("Unrelated", "Unrelated").inverse).toBeUndefined();
  expect(styleOf("if it can", "if")).toMatchObject({ italic: true, dim: true });
});

test("the cursor jumps by hunk, by file and by match", () => {
  const view = viewOf(TWO_FILES).opened(AREA);
  expect(cursorRow(view)).toBe("8 --- old");
  expect(cursorRow(view.toChange(1, AREA))).toBe("40 -Gone");
  expect(cursorRow(view.toChange(1, AREA).toChange(1, AREA).toChange(1, AREA))).toBe("1 +one");
  expect(cursorRow(view.toFile(1, AREA))).toContain("b.ts");
  expect(cursorRow(view.toFile(1, AREA).toFile(-1, AREA))).toContain("a.ts");
  const found = view.searching("gone").toMatch(0, AREA);
  expect(screen(found)).toContain("/gone 1 of 2");
  expect(cursorRow(found.toMatch(1, AREA))).toBe("2 +gone");
  expect(cursorRow(found.toMatch(1, AREA).toMatch(1, AREA))).toBe("40 -Gone");
  expect(cursorRow(found.toMatch(-1, AREA))).toBe("2 +gone");
  expect([view.searching("Gone").matches.length, view.searching("++ (").matches.length]).toEqual([1, 0]);
});

test("a comment is on the selected lines of one hunk, and shows under the last of them", () => {
  const view = viewOf(TWO_FILES).opened(AREA);
  expect(placeOf(view.selection)).toEqual({ file: "a.ts", line: 8, side: "old" });
  const place = placeOf(view.selecting(true).moved(Infinity, AREA).selection);
  expect(place).toEqual({ file: "a.ts", line: 8, end_line: 9, side: "new" });
  const comments = [
    { ...place, text: "Both" },
    { file: "a.ts", line: 40, side: "old", text: "Keep it" },
    { file: "a.ts", line: 99, text: "Outdated" },
  ];
  const commented = view.toChange(1, AREA).withComments(comments);
  expect(screen(commented)).toMatch(
    /On a.ts:99: Outdated[\s\S]*8┃\+\+\+ new.*\n.*9┃ same.*\n.*◆ Both[\s\S]*-Gone.*\n.*◆ Keep it/,
  );
  expect(cursorRow(commented)).toBe("40┃-Gone");
});

test("at any size the cursor is in sight, and paging skips no line however the lines wrap", () => {
  const sizes = fc.record({ width: fc.integer({ min: 40, max: 130 }), height: fc.integer({ min: 5, max: 30 }) });
  const lengths = fc.array(fc.integer({ min: 0, max: 150 }), { minLength: 1, maxLength: 25 });
  const property = fc.property(sizes, lengths, fc.constantFrom(1, -1), (area, words, direction) => {
    const rows = words.map((count, index) => `+L${index}. ${"ab ".repeat(count)}`);
    let view = viewOf(patchOf("a.txt", "@@ -0,0 +1 @@", ...rows)).moved(-direction * Infinity, area);
    const seen = new Set<string>();
    for (let page = 0; page < rows.length + 3; page++, view = view.paged(direction, area)) {
      const shown = screen(view, area);
      expect(shown).toMatch(/│›(?!M a)/);
      for (const [name] of shown.matchAll(/L\d+\./g)) seen.add(name);
    }
    expect(seen.size).toBe(rows.length);
  });
  fc.assert(property, { numRuns: 30, seed: 1 });
});

test("a diff of 100,000 lines is whole, and only what is on the screen is read for a frame", () => {
  const rows = numbers(100_000).map((text) => `+${text}`);
  const view = viewOf(patchOf("a.js", "@@ -0,0 +1,100001 @@", `+${"x".repeat(2_000_000)}`, ...rows));
  let read = 0;
  for (const line of view.source.files[0].hunks[0].lines) {
    const { raw } = line;
    Object.defineProperty(line, "raw", { get: () => ++read && raw });
  }
  expect(screen(view.moved(2, AREA))).toContain("This line goes on");
  expect(cursorRow(view.moved(Infinity, AREA))).toBe("100001 +line 100000");
  expect(read).toBeLessThan(3000);
});

test("the editor's copy is the file after the change, even an uncommitted one", async () => {
  const lines = numbers(40);
  const box = new Sandbox({ files: { "a.txt": `${lines.join("\n")}\n`, "gone.txt": "old\n" } });
  const edited = `${["first", ...lines.slice(0, 19), ...lines.slice(22), "last"].join("\n")}\n`;
  box.write("a.txt", edited);
  box.git("rm", "-q", "gone.txt");
  for (const context of ["-U3", "-U0"]) {
    const { files } = parsePatch(box.git("diff", context, "HEAD"));
    const versions = await Promise.all(files.map((file) => versionsOf(Repository.required(box.project), file)));
    expect(versions).toMatchObject([{ after: edited }, { before: "old\n", after: undefined }]);
  }
});

test.each([
  ["/usr/bin/nvim -u NONE", ["+7", "/f"]],
  ['"/Applications/VS Code/bin/code" --wait', ["--goto", "/f:7"]],
  ["hx", ["/f:7"]],
  ["unheard-of", ["/f"]],
])("%s is told the line in its own way", (editor, args) => expect(editorArgs(editor, "/f", 7)).toEqual(args));
