import { historyParts } from "./history.js";
import { type Parts, part, type Sources } from "./parts.js";
import { todoParts } from "./todo.js";

const HOW_TO_PLAN = `Read the project, but change no file. Add small todos that can each be checked alone; at most 50:
  loopx todo add "what to do" --detail "where, and how to tell that it works" [--after ID] [--for-role ROLE]
Then report, or if the objective is met already, say so:
  loopx todo complete --evidence "the plan in a sentence"
  loopx todo complete --no-change "why nothing is left to do"`;

export async function planParts(sources: Sources): Promise<Parts> {
  return [...(await todoParts(sources)), ...(await historyParts(sources)), part("How to report", HOW_TO_PLAN)];
}
