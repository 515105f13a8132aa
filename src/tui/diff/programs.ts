// A diff in the user's own pager or editor.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import type { FileDiff } from "../../kernel/history/patch.js";
import { visible } from "../../kernel/text.js";
import { chosenProgram, NOT_STARTED, programFailure, runUsersProgram } from "../../system/editor.js";
import { readIfPresent } from "../../system/files.js";
import { Repository } from "../../workspace/repository.js";
import { lookOf } from "../ansi.js";
import type { Dashboard } from "../dashboard.js";
import type { Outcome } from "../dialog.js";
import { waitForEnter } from "../terminal/prompt.js";
import { versionsOf } from "./versions.js";

/** How editors are told a line. One that is not known gets only the file. */
const AT_LINE: [editor: RegExp, args: (path: string, line: number) => string[]][] = [
  [
    /^(editor|[gmn]?vim?(\..*)?|view|nano|pico|emacs(client)?|micro|kak|joe|mg|ne|mcedit|gedit)$/,
    (path, line) => [`+${line}`, path],
  ],
  [/^(code(-insiders)?|codium|cursor|windsurf)$/, (path, line) => ["--goto", `${path}:${line}`]],
  [/^(subl|zed|hx|helix)$/, (path, line) => [`${path}:${line}`]],
  [/^(idea|webstorm|pycharm|goland|mate|kate)$/, (path, line) => ["--line", String(line), path]],
];

export async function inPager({ session, state, terminal }: Dashboard): Promise<void> {
  const { top } = Repository.required(session.project.root);
  const pager = await chosenProgram(top, "pager");
  const rows = (state.page?.diff?.source.files ?? []).flatMap(forPager);
  const code = await terminal.lend(async () => {
    const code = await runUsersProgram(
      pager,
      [],
      top,
      { LESS: "FRX", LV: "-c", ...process.env },
      `${rows.join("\n")}\n`,
    );
    // git's pagers end at once when all fits on the screen, and the dashboard would then cover it.
    if (!NOT_STARTED.includes(code) && (pager === "cat" || rows.length < state.size.rows)) await waitForEnter();
    return code;
  });
  if (NOT_STARTED.includes(code)) throw programFailure("pager", pager, code);
}

/** It opens a copy, since the todo's version of the file is in no checkout of the user's. */
export async function inEditor(dashboard: Dashboard): Promise<Outcome> {
  const { session, state, terminal } = dashboard;
  const { item, source } = state.page?.diff ?? {};
  const file = item?.file ?? source?.files[0];
  const repository = Repository.required(session.project.root);
  const { before, after } = file ? await versionsOf(repository, file) : {};
  const text = after ?? before;
  if (!file || text === undefined)
    return dashboard.say("refused", "There is no text here to open. ! opens a checkout of this work.");
  const at = item?.kind === "line" ? item.line : (item?.kind === "hunk" ? item.hunk : file.hunks[0])?.lines[0];
  const line = (after === undefined ? at?.old : at?.new) ?? 1;
  const editor = await chosenProgram(repository.top, "editor");
  const folder = mkdtempSync(join(tmpdir(), "loopx-view-"));
  const path = join(folder, basename(file.path));
  writeFileSync(path, text, { mode: 0o400 });
  const code = await terminal.lend(() =>
    runUsersProgram(editor, editorArgs(editor, path, line), repository.top, process.env),
  );
  if ((readIfPresent(path) ?? text) !== text)
    return dashboard.say("refused", `That was a copy, so the todo has not changed. Your edit is kept in ${path}`);
  rmSync(folder, { recursive: true, force: true });
  if (code !== 0) throw programFailure("editor", editor, code);
}

export function editorArgs(editor: string, path: string, line: number): string[] {
  const names = editor.split(/[\s"']+/).map((word) => basename(word));
  return AT_LINE.find(([pattern]) => names.some((name) => pattern.test(name)))?.[1](path, line) ?? [path];
}

/** In git's colours, which a pager passes on. It would pass on the content's escape sequences too. */
function forPager({ patch }: FileDiff): string[] {
  const rows = patch.replace(/\n$/, "").split(/\r?\n/).map(visible);
  if (!lookOf(process.env).color) return rows;
  const body = rows.findIndex((row) => row.startsWith("@@"));
  return rows.map((row, index) => {
    const code = body < 0 || index < body ? 1 : { "+": 32, "-": 31, "@": 36 }[row.charAt(0)];
    return code ? `\x1b[${code}m${row}\x1b[m` : row;
  });
}
