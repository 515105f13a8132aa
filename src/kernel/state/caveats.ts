// What an agent says that it did not do, could not check or assumed.

import { badInput } from "../errors.js";
import { oneLine, tail } from "../text.js";
import type { Report } from "./model.js";

const LABEL = "Caveat: ";
const LAST_MESSAGE_CHARACTERS = 8000;

/** Each caveat becomes a line of the evidence, so that the commit, the reviewer and the next agent get it too. */
export function withCaveats(evidence: string, caveats: string[]): string {
  if (caveats.some((caveat) => oneLine(caveat) === ""))
    throw badInput("empty_text", "A caveat is empty.", "Say what was not done or not checked, or leave it out.");
  return [evidence, ...caveats.map((caveat) => `${LABEL}${oneLine(caveat)}`)].join("\n");
}

export function withoutCaveats(evidence: string): string {
  return evidence
    .split("\n")
    .filter((line) => !line.startsWith(LABEL))
    .join("\n");
}

/** Agents often keep their doubts for the message that ends their turn, which comes after the report. */
export function withLastMessage(report: Report, message: string | undefined): Report {
  const said = message?.trim();
  return said && !report.evidence.includes(said)
    ? { ...report, last_message: tail(said, LAST_MESSAGE_CHARACTERS) }
    : report;
}

const DECLARED = /^\s*Caveat: /;
const HEADING = /^[\s#*_]*(caveats?|(known )?(limitations?|issues)|assumptions?|not (done|checked|tested))[\s:*_]*$/i;
const BULLET = /^\s*(?:[-*•]|\d+[.)])\s+/;
const SENTENCE_END = /(?<=[.!?])(?<!\b(?:e\.g|i\.e|vs|etc|\d)\.)(?=\s+[A-Z`"'(])/;
const NOT = "(?: ?not|n['’]t)";
const DOUBT = new RegExp(
  [
    `\\b(?:did|could|have|has)${NOT}\\b|\\bcan(?:not|['’]t) (?:be )?(?:test|verif|check|confirm|reproduc|run|tell)`,
    `\\b(?:unable|not able) to\\b|\\b(?:was|were)${NOT} able\\b|\\bdoes${NOT} (?:yet|handle|cover|support|work)`,
    "(?:\\bnot|n['’]t|\\bnever) (?:yet |been |fully )*(?:tested|verified|checked|implemented|handled|covered|run|done|sure)\\b",
    "\\bun(?:tested|verified|sure)\\b|\\bassum(?:e[sd]?|ing|ptions?)\\b|\\bguess(?:ed)?\\b|\\b(?:caveat|limitation)s?\\b",
    "\\bwork(?:ed )?[- ]?around\\b|\\bhard-?coded\\b|\\bstubbed\\b|\\b(?:I|we) skipped\\b|\\bleft (?:out|as is|for later|undone)\\b",
    "\\b(?:may|might) (?:break|fail|need|not)\\b|\\bout of scope\\b|\\bstill (?:fails?|needs?|missing)\\b|\\bonly tested\\b|\\bfor now\\b",
  ].join("|"),
  "i",
);

export interface Passage {
  text: string;
  caveat: boolean;
}

/**
 * Cuts a text into passages that add up to all of it. A declared caveat is certain. The others are guessed from
 * English wording, so they are for emphasis, and never a reason to leave the rest out.
 */
export function passagesOf(text: string): Passage[] {
  const passages: Passage[] = [];
  const add = (part: string, caveat: boolean): void => {
    const last = passages.at(-1);
    if (last && !last.caveat && !caveat) last.text += part;
    else passages.push({ text: part, caveat });
  };
  let isListed = false;
  for (const line of text.split(/(?<=\n)/)) {
    if (HEADING.test(line)) {
      isListed = true;
      add(line, false);
    } else if (DECLARED.test(line) || (isListed && BULLET.test(line))) add(line, true);
    else {
      isListed &&= line.trim() === "";
      if (!DOUBT.test(line)) add(line, false);
      else for (const sentence of line.split(SENTENCE_END)) add(sentence, DOUBT.test(sentence));
    }
  }
  return passages;
}

/** A caveat's passage as one line, with no label or bullet. */
export function caveatText(passage: string): string {
  return oneLine(passage.replace(DECLARED, "").replace(BULLET, ""));
}

export function caveatsIn(texts: (string | null | undefined)[]): string[] {
  const passages = texts.flatMap((text) => (text ? passagesOf(text) : []));
  return [...new Set(passages.flatMap(({ text, caveat }) => (caveat ? caveatText(text) : [])))];
}
