// What an acceptance turn is to judge, and the verdicts that it has given so far.

import * as z from "zod/mini";
import { dueFor } from "../../kernel/acceptance.js";
import { type Criterion, criterionLabel, type Judgement, type Version } from "../../kernel/criteria.js";
import { refusal } from "../../kernel/errors.js";
import { PERSON } from "../../kernel/state/model.js";
import type { ClaimedTodo } from "../../kernel/turn/claims.js";
import type { Board } from "../board.js";
import { defineLiveRow } from "../records.js";
import { versionOf } from "./progress.js";
import { approvedCriteria, CRITERIA } from "./records.js";

const verdictSchema = z.object({ met: z.boolean(), evidence: z.string() });
export type StagedVerdict = z.output<typeof verdictSchema>;

/** By claim token, so that no other turn can take them for its own. */
const TRIALS = defineLiveRow("trial", z.array(z.object({ id: z.string(), verdict: z.optional(verdictSchema) })));

export interface Begun {
  due: Criterion[];
  version: Version;
}

export async function beginAcceptance(board: Board, { acceptance = "trial", claim }: ClaimedTodo): Promise<Begun> {
  const version = await versionOf(board);
  const due = dueFor(acceptance, await approvedCriteria(board), version);
  for (const token of (await TRIALS.all(board)).keys()) TRIALS.set(board, token, null);
  if (acceptance === "trial")
    TRIALS.set(
      board,
      claim.token,
      due.map(({ id }) => ({ id })),
    );
  return { due, version };
}

export async function stageVerdict(
  board: Board,
  { claim }: ClaimedTodo,
  { id, check }: Criterion,
  verdict: StagedVerdict,
): Promise<void> {
  const entries = (await TRIALS.get(board, claim.token)) ?? [];
  if (!entries.some((entry) => entry.id === id)) {
    const why = check === undefined ? "is not for this turn to judge" : "is decided by its command";
    const own = entries.map((entry) => criterionLabel(entry.id)).join(", ");
    throw refusal("forbidden", `${criterionLabel(id)} ${why}.`, `Judge only ${own}.`);
  }
  TRIALS.set(
    board,
    claim.token,
    entries.map((entry) => (entry.id === id ? { id, verdict } : entry)),
  );
}

export async function stagedVerdicts(board: Board, { claim }: ClaimedTodo): Promise<Map<string, StagedVerdict>> {
  const entries = (await TRIALS.get(board, claim.token)) ?? [];
  return new Map(entries.flatMap(({ id, verdict }) => (verdict ? [[id, verdict]] : [])));
}

export async function missingVerdicts(board: Board, { claim }: ClaimedTodo): Promise<string[]> {
  const criteria = await CRITERIA.all(board);
  const entries = (await TRIALS.get(board, claim.token)) ?? [];
  return entries.flatMap(({ id, verdict }) => (verdict || !criteria.has(id) ? [] : id));
}

/** Acceptance is done by its verdicts, and by no report. */
export async function requireVerdicts(board: Board, todo: ClaimedTodo): Promise<void> {
  if (todo.kind !== "acceptance") return;
  const missing = board.actor.turn ? (await missingVerdicts(board, todo)).map(criterionLabel) : ["ID"];
  if (missing.length === 0) return;
  const message = board.actor.turn
    ? `${missing.join(", ")} must have a verdict first.`
    : "Acceptance takes verdicts, and no report.";
  throw refusal(
    "verdict_required",
    message,
    `Run loopx criterion verdict ${missing[0]} --pass or --fail, with --evidence "…"`,
  );
}

/** Keeps a verdict on a criterion as it was when the turn began, unless a person has changed or judged it since. */
export async function recordVerdict(board: Board, seen: Criterion, verdict: Omit<Judgement, "at">): Promise<void> {
  const now = await CRITERIA.get(board, seen.id);
  if (!now || now.text !== seen.text || now.check !== seen.check) return;
  if (now.verdict?.by === PERSON && now.verdict.at !== seen.verdict?.at) return;
  await CRITERIA.put(board, now.id, { ...now, verdict: { ...verdict, at: board.now } });
}
