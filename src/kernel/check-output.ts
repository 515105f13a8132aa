// Picks the lines of a check's output that tell why it failed. Most test runners end with totals, which do not.

import { headline, LIMITS, printable, tail } from "./text.js";

const NAMES_FAILURE = /^(not ok\b|--- FAIL|FAIL\b|[✖×✗✘●] (?!failing tests))/;
/** What comes after one of these is about something else. */
const STANDS_ALONE = /\.\.\. FAILED$|^FAILED |^It timed out after/;
const GIVES_CAUSE =
  /^E {2,}\S|\berror( TS\d+|\[\w+\])?:|^[\w.]*(Error|Exception)( \[\w+\])?:|panicked at|^panic:|^\S+\.go:\d+:|^(expected|actual|received|left|right): /i;
/** A test that passes may have any of those words in its name. */
const PASSES = /^(ok\b|[✓✔√]|# Subtest|=== RUN|--- PASS|PASS\b)|\bPASSED\b|\.\.\. ok$|^not ok .*# TODO\b/;
/** TAP's start of a block, and the legend of Node's diff: the text is on the next line. */
const LEADS_IN = /: [|>]-?$|^\+ actual - expected/;
const LINE_BYTES = 200;
const FEW = 4;

export function isPassingLine(line: string): boolean {
  return PASSES.test(line);
}

/** The first failures and their causes, or the last lines if none is recognised. */
export function tellingLines(output: string, most = FEW): string[] {
  const lines = linesOf(output);
  const found = lines.length > Math.min(most, FEW) ? failuresIn(lines) : [];
  return found.length > 0 ? found.slice(0, most) : lines.slice(-most);
}

/** For a window that shows only the start of a long output. */
export function causeFirst(output: string): string {
  return linesOf(output).length > 2 * FEW ? `${tellingLines(output).join("\n")}\n\nIn full:\n${output}` : output;
}

/** The end of an output, after the telling lines of what had to be cut. */
export function tailWithCause(output: string, characters: number = LIMITS.output): string {
  if (output.length <= characters) return output;
  const end = tail(output, characters);
  const kept = new Set(linesOf(end));
  const found = failuresIn(linesOf(output)).slice(0, 2 * FEW);
  if (found.every((line) => kept.has(line))) return end;
  const cause = found.join("\n").slice(0, characters / 2);
  return `${cause}\n${tail(output, characters - cause.length - 1).replace(/^….*\n/, "…\n")}`;
}

function linesOf(output: string): string[] {
  return printable(output)
    .split("\n")
    .flatMap((line) => line.trim().slice(0, 2 * LINE_BYTES) || []);
}

function failuresIn(lines: string[]): string[] {
  const found = new Set<string>();
  let goesOn = false;
  for (const line of lines) {
    const follows: boolean = goesOn && /[\p{L}\d]/u.test(line);
    const tells: boolean =
      !isPassingLine(line) && (follows || [NAMES_FAILURE, STANDS_ALONE, GIVES_CAUSE].some((sign) => sign.test(line)));
    if (tells && !LEADS_IN.test(line)) found.add(headline(line, LINE_BYTES));
    goesOn = tells && (line.endsWith(":") || LEADS_IN.test(line) || NAMES_FAILURE.test(line));
  }
  return [...found];
}
