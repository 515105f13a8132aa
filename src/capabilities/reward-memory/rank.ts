import MiniSearch from "minisearch";
import { stemmer } from "stemmer";
import type { Lesson } from "../../control/todos/lessons.js";

/** Stop words, including those of the fixed sentences that loopx puts in a lesson. */
const COMMON = new Set(
  `a about add after all also always an and any are as at be been before but by can do does failed fix fixed for from
  has have how i if in into is it its make may more must never new no not of on one only or our person rejected should
  so than that the their them then there these they this to todo up use validation was we what when which while will with
  you your`.split(/\s+/),
);
const UNSPACED = /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Thai}]/u;
/** What a person said outweighs what loopx noticed. */
const WEIGHT: Record<Lesson["kind"], number> = { feedback: 1.5, rejection: 1.25, fix: 1 };
const QUERY_WORDS = 200;

/** BM25 over stemmed words, the closest first. A lesson that shares no word is left out. */
export function ranked(lessons: Lesson[], query: string): (Lesson & { score: number })[] {
  const index = new MiniSearch<Lesson>({ fields: ["text"], tokenize: wordsIn, processTerm: stemmer });
  index.addAll(lessons);
  const byId = new Map(lessons.map((lesson) => [lesson.id, lesson]));
  return index
    .search([...new Set(wordsIn(query))].slice(0, QUERY_WORDS).join(" "))
    .map(({ id, score }) => {
      const lesson = byId.get(id) as Lesson;
      return { ...lesson, score: Number((score * WEIGHT[lesson.kind]).toPrecision(4)) };
    })
    .sort((a, b) => b.score - a.score || b.at - a.at);
}

/** Words that any todo of any project may have. Sharing them shows no common subject. */
const GENERIC = new Set(
  `agent bug build call change check code command commit correct create error exist file function get implement index
  issue js json keep lib line main md method module need npm pass project py remove report return run set sh src
  support test ts update value work write`
    .split(/\s+/)
    .map((word) => stemmer(word)),
);

export function stemsIn(text: string): Set<string> {
  return new Set(wordsIn(text).map((word) => stemmer(word)));
}

/** The stems that say what a text is about. */
export function subjectOf(text: string): Set<string> {
  return new Set([...stemsIn(text)].filter((stem) => !GENERIC.has(stem) && !/^\d+$/.test(stem)));
}

function wordsIn(text: string): string[] {
  const runs =
    text
      .replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2")
      .toLowerCase()
      .match(/[\p{L}\p{N}\p{M}]+/gu) ?? [];
  const split = (run: string): string[] =>
    Array.from(new Intl.Segmenter(undefined, { granularity: "word" }).segment(run), ({ segment }) => segment);
  return runs
    .flatMap((run) => (UNSPACED.test(run) ? split(run) : run))
    .filter((word) => word.length > 1 && !COMMON.has(word));
}
