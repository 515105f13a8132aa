import { plural, printable } from "../../kernel/text.js";
import { write } from "../output.js";

const LINE_CHARACTERS = 300;
const COLOURS: [RegExp, string][] = [
  [/^(diff --git |\+\+\+ |--- )/, "1"],
  [/^@@/, "36"],
  [/^\+/, "32"],
  [/^-/, "31"],
];

/** At most `most` lines, and then the command for all of it. Each file gets its part, so a lock file hides no other. */
export function diffLines(diff: string, command: string, most: number): string[] {
  const files = printable(diff)
    .trimEnd()
    .split(/\n(?=diff --git )/)
    .map((file) => file.split("\n"));
  const total = (share: number): number => files.reduce((sum, { length }) => sum + Math.min(length, share), 0);
  let share = Math.min(most, total(Infinity));
  while (share > 12 && total(share) > most) share--;
  const cut = files.flatMap((file) =>
    file.length > share + 1 ? [...file.slice(0, share), `… ${plural(file.length - share, "more line")}`] : file,
  );
  const shown = cut.slice(0, most + Math.min(files.length, 10));
  const isWhole = shown.length === total(Infinity) && shown.every(({ length }) => length <= LINE_CHARACTERS);
  const rows = shown.map((line) => (line.length > LINE_CHARACTERS ? `${line.slice(0, LINE_CHARACTERS)}…` : line));
  return isWhole ? rows : [...rows, `The diff is cut short. All of it: ${command}`];
}

/** It colours after the control characters are removed, which `say` would do last. */
export function printDiff(diff: string, command: string, most: number): void {
  if (!diff) return;
  const isPlain = !process.stdout.isTTY || process.env.NO_COLOR;
  const paint = (line: string): string => {
    const colour = !isPlain && COLOURS.find(([start]) => start.test(line))?.[1];
    return colour ? `\x1b[${colour}m${line}\x1b[0m` : line;
  };
  write(`\n${diffLines(diff, command, most).map(paint).join("\n")}\n`, process.stdout);
}
