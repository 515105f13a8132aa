// The two things that acceptance asks a person, and what their answers do.

import { MAX_IDLE_ROUNDS } from "../../kernel/acceptance.js";
import { type Criterion, criterionLabel, describeMet, stateOf } from "../../kernel/criteria.js";
import { restoreHome } from "../../kernel/privacy.js";
import { SYSTEM, type Todo } from "../../kernel/state/model.js";
import { isFinished } from "../../kernel/state/todo.js";
import { headline, oneLine, visibleLines } from "../../kernel/text.js";
import type { Board } from "../board.js";
import { openGate } from "../gates/open-gate.js";
import { addFixes, cancelOwn, markAnswered } from "./fixes.js";
import { changeProgress, progressOf } from "./progress.js";
import { approvedCriteria, CRITERIA } from "./records.js";
import { countOf } from "./view.js";

export async function askToGoOn(board: Board, unanswered: Criterion[]): Promise<void> {
  await withdrawStopGate(board);
  const criteria = await approvedCriteria(board);
  const question = `Criteria: ${describeMet(await countOf(board, criteria))}, and ${MAX_IDLE_ROUNDS} rounds have met nothing new. Try again?`;
  const detail = [
    ...failedAmong(criteria).map(
      ({ id, text, verdict }) =>
        `${criterionLabel(id)} ${headline(text, 200)}\n  ${headline(verdict?.evidence ?? "", 400)}`,
    ),
    "Approve for more rounds; your note goes to the builders. Or change what is asked with loopx criterion edit, remove or verdict.",
  ].join("\n");
  const { gate } = await openGate(board, question, { blocks: [], cause: "acceptance" }, { by: SYSTEM, detail });
  await markAnswered(board, unanswered);
  await changeProgress(board, { stop_gate: gate.id });
}

export async function withdrawStopGate(board: Board): Promise<void> {
  await withdraw(board, (await progressOf(board)).stop_gate);
  await changeProgress(board, { stop_gate: undefined });
}

/** Opens or withdraws the gate for the commands that no person has approved. Returns whether acceptance waits for it. */
export async function askAboutCommands(board: Board, criteria: Criterion[], hasSandbox: boolean): Promise<boolean> {
  const proposed = criteria.filter((criterion) => criterion.proposed);
  const { command_gate: asked } = await progressOf(board);
  if (asked && !isFinished(await board.todo(asked.id))) {
    if (proposed.some(({ id }) => asked.criteria.includes(id))) return !hasSandbox;
    await withdraw(board, asked.id);
  }
  if (proposed.length === 0 || hasSandbox) return false;
  const names = proposed.map(({ id }) => criterionLabel(id)).join(", ");
  const detail = [
    ...proposed.map(
      ({ id, text, check }) =>
        `${criterionLabel(id)} ${oneLine(text)}\n  $ ${visibleLines(restoreHome(check ?? "", board.paths.home)).join("\n    ")}`,
    ),
    "No lane has a sandbox, so they would run as you. Home folders are shortened here; loopx criterion list has them exactly. If you reject them, an agent judges these criteria instead.",
  ].join("\n");
  const question = `May acceptance run the commands that an agent proposed for ${names}?`;
  const { gate } = await openGate(board, question, { blocks: [], cause: "criteria" }, { by: SYSTEM, detail });
  await changeProgress(board, { command_gate: { id: gate.id, criteria: proposed.map(({ id }) => id) } });
  return true;
}

/** Acts on a person's answer to either gate. */
export async function applyAnswer(board: Board, { id, answer }: Todo): Promise<void> {
  const { stop_gate, command_gate } = await progressOf(board);
  const isApproved = answer?.outcome === "approved";
  if (id === stop_gate) {
    await changeProgress(board, { stop_gate: undefined, ...(isApproved && { idle_rounds: 0 }) });
    if (isApproved) await addFixes(board, failedAmong(await approvedCriteria(board)), answer.note);
  }
  if (id !== command_gate?.id) return;
  await changeProgress(board, { command_gate: undefined });
  for (const { proposed, check, ...criterion } of await approvedCriteria(board))
    if (proposed && command_gate.criteria.includes(criterion.id))
      await CRITERIA.put(board, criterion.id, { ...criterion, ...(isApproved ? { check } : { baseline: undefined }) });
}

function failedAmong(criteria: Criterion[]): Criterion[] {
  return criteria.filter((criterion) => stateOf(criterion) === "failed");
}

async function withdraw(board: Board, id: string | undefined): Promise<void> {
  const gate = id === undefined ? undefined : await board.todo(id);
  if (gate && !isFinished(gate)) await cancelOwn(board, gate);
}
