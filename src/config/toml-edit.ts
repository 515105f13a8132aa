// Changes one key of a TOML file, and leaves every other byte as it is.
import { isDeepStrictEqual } from "node:util";
import { parse, stringify } from "smol-toml";
import { type AST, parseTOML } from "toml-eslint-parser";

type Table = AST.TOMLTable | AST.TOMLInlineTable;
/** Text to put at a position, in place of as many characters as `replaced`. */
type Insertion = [at: number, text: string, replaced?: number];

export interface KeyPlace {
  /** The name of an array of tables, such as `lane`, and the position of one table in it. */
  table: string;
  index: number;
  key: string;
}

/** Appends to a list, or sets a flag. Undefined unless parsing the result shows that nothing else has changed. */
export function editKey(text: string, place: KeyPlace, change: string[] | boolean): string | undefined {
  try {
    const document = parseTOML(forParsers(text), { tomlVersion: "1.1" });
    const table = tablesNamed(document, place.table)[place.index];
    if (!table) return undefined;
    const newline = /\r\n?|\n/.exec(text)?.[0] ?? "\n";
    const edited = insertionsFor(document, text, table, place.key, change).reduceRight(
      (whole, [at, added, replaced = 0]) =>
        whole.slice(0, at) + added.replaceAll("\n", newline) + whole.slice(at + replaced),
      text,
    );
    const wanted = meaningOf(text);
    const row = (wanted[place.table] as Record<string, unknown>[])[place.index] ?? {};
    row[place.key] = Array.isArray(change) ? [row[place.key] ?? [], change].flat() : change;
    return isDeepStrictEqual(meaningOf(edited), wanted) ? edited : undefined;
  } catch {
    // One of the two parsers has refused the text or the edit.
    return undefined;
  }
}

/** Of the same length, without the byte order mark and the lone carriage returns that TOML does not have. */
function forParsers(text: string): string {
  return text.replace(/^\ufeff/, " ").replace(/\r(?!\n)/g, "\n");
}

function meaningOf(text: string): Record<string, unknown> {
  return parse(forParsers(text));
}

function isNamed({ key }: AST.TOMLTable | AST.TOMLKeyValue, name: string): boolean {
  return (
    key.keys.length === 1 && key.keys.every((part) => (part.type === "TOMLBare" ? part.name : part.value) === name)
  );
}

function tablesNamed({ body: [top] }: AST.TOMLProgram, name: string): Table[] {
  return top.body
    .filter((node) => isNamed(node, name))
    .flatMap((node): Table[] => {
      if (node.type === "TOMLTable") return [node];
      return node.value.type === "TOMLArray"
        ? node.value.elements.filter((each) => each.type === "TOMLInlineTable")
        : [];
    });
}

/** In the order of their positions. */
function insertionsFor(
  document: AST.TOMLProgram,
  text: string,
  table: Table,
  key: string,
  change: string[] | boolean,
): Insertion[] {
  const words = [change].flat().map((value) => stringify({ value }).trim().replace("value = ", ""));
  const endOfLine = (from: number): number => from + text.slice(from).search(/[\r\n]|$/);
  const indentOf = ({ range: [start], loc }: AST.TOMLNode): string =>
    /^\ufeff?([ \t]*)/.exec(text.slice(start - loc.start.column, start))?.[1] ?? "";

  const list = table.body.find((pair) => isNamed(pair, key))?.value;
  const whole = Array.isArray(change) ? `[${words.join(", ")}]` : String(change);
  if (!list) {
    const [last, pair] = [table.body.at(-1) ?? table, `${key} = ${whole}`];
    if (table.type === "TOMLInlineTable") return [[last.range[1], `, ${pair}`]];
    return [[endOfLine(last.range[1]), `\n${indentOf(last)}${pair}`]];
  }
  if (list.type !== "TOMLArray") return [[list.range[0], whole, list.range[1] - list.range[0]]];
  const last = list.elements.at(-1);
  const onLines = (indent: string): string => words.map((word) => `\n${indent}${word}`).join(",");
  if (!last && list.loc.start.line === list.loc.end.line) return [[list.range[0] + 1, words.join(", ")]];
  if (!last) return [[endOfLine(list.range[0]), `${onLines(`${indentOf(list)}  `)},`]];
  if (last.loc.end.line === list.loc.end.line) return [[last.range[1], `, ${words.join(", ")}`]];

  // The bracket is on a later line, so each value gets a line, after any comment on the last.
  const indent = last.loc.start.line === list.loc.start.line ? `${indentOf(list)}  ` : indentOf(last);
  const next = document.tokens.find(({ range }) => range[0] >= last.range[1]);
  if (next?.value !== ",")
    return [
      [last.range[1], ","],
      [endOfLine(last.range[1]), onLines(indent)],
    ];
  return [[Math.min(endOfLine(next.range[1]), list.range[1] - 1), `${onLines(indent)},`]];
}
