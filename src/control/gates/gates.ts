import { EMPTY_TEAM } from "../../config/team.js";
import { isAgent } from "../../kernel/authority.js";
import { type Answer, decideAnswer } from "../../kernel/gates.js";
import { decideCancel } from "../../kernel/graph.js";
import { checkedAgentId } from "../../kernel/hosts.js";
import { isPlanGate } from "../../kernel/plan.js";
import { type GateCause, type Priority, SYSTEM } from "../../kernel/state/model.js";
import { isFinished, parseTodoId } from "../../kernel/state/todo.js";
import { bounded, clip, splitIds } from "../../kernel/text.js";
import { isClaimed } from "../../kernel/turn/claims.js";
import type { Board } from "../board.js";
import { emitStopping, endTurn } from "../claims/turn-end.js";
import { outsideCommit } from "../completion/outside-commit.js";
import { applyAnswer } from "../criteria/questions.js";
import { answerPlan } from "../plan/answer.js";
import { planOfGate } from "../plan/at-gate.js";
import type { PlanView } from "../plan/view.js";
import type { Session } from "../session.js";
import { warnIfUnknown } from "../team/agents.js";
import { learnFromRejection } from "../todos/lessons.js";
import { type TodoView, todoView } from "../views/todo.js";
import { openGate } from "./open-gate.js";
import { reviewersDetail } from "./reviewers-question.js";

export interface GateInput {
  question: string;
  detail?: string;
  priority?: Priority;
  blocks?: string[];
  blocksAgent?: string;
  global?: boolean;
}

export interface GateAdded {
  gate_id: string;
  todo_id: string;
  added: boolean;
  blocks: string[];
  warnings: string[];
}

export async function addGate(session: Session, input: GateInput): Promise<GateAdded> {
  const team = input.blocksAgent ? await session.teamOrNone() : EMPTY_TEAM;
  return session.write(async (board) => {
    const { actor } = board;
    const turn = await board.callersTurn();
    const named = [...new Set([...splitIds(input.blocks ?? []), ...(turn ? [turn.id] : [])].map(parseTodoId))];
    // Work in review waits for its review already.
    const blocks = named.filter((id) => id !== turn?.reviews);
    const scope = {
      blocks,
      blocks_agent: input.blocksAgent && checkedAgentId(input.blocksAgent),
      global: input.global || undefined,
      // A "no" is an answer for the reviewer to act on, and no reason to block the review.
      cause: turn?.reviews && blocks.length === 1 ? ("choice" as const) : undefined,
    };
    const given = input.detail && bounded("detail", input.detail);
    const detail = turn?.reviews ? reviewersDetail(await board.todo(turn.reviews), given) : given;
    const extras = { detail, priority: input.priority };
    const { gate, added } = await openGate(board, bounded("text", input.question), scope, extras);
    for (const todo of await board.todos({ ids: blocks })) {
      // A runner ends its own turn. An agent without one is freed here, so that it can move on.
      const asksForItself =
        isAgent(actor) && !actor.turn && isClaimed(todo) && todo.claim.agent === actor.id && !todo.claim.supervised;
      if (asksForItself) await endTurn(board, todo, { ending: "asked", reason: clip(gate.text, 300) });
    }
    const warnings = scope.blocks_agent ? await warnIfUnknown(board, team, scope.blocks_agent, "holds") : [];
    return { gate_id: gate.id, todo_id: gate.id, added, blocks, warnings };
  });
}

export interface GateAnswered {
  gate_id: string;
  outcome: Answer["outcome"];
  changed: boolean;
  held_todo_ids: string[];
  /** Only for a plan: the todo for its next draft, or null if there will be none. */
  plan_todo_id?: string | null;
}

export async function answerGate(session: Session, id: string, answer: Answer): Promise<GateAnswered> {
  const commit = answer.outcome === "approved" ? await commitFor(session, id) : undefined;
  return session.write(async (board) => {
    const gate = await board.todo(id);
    const held = await board.todos({ waitingOn: gate.id });
    const note = answer.note?.trim() ? bounded("note", answer.note) : undefined;
    const held_todo_ids = held.map((todo) => todo.id);
    if (isPlanGate(gate) && !isFinished(gate)) {
      const next = await answerPlan(board, gate, { outcome: answer.outcome, note });
      return { gate_id: gate.id, outcome: answer.outcome, changed: true, held_todo_ids, plan_todo_id: next ?? null };
    }
    const events = decideAnswer(board.goal, gate, held, board.actor, { outcome: answer.outcome, note });
    const waits = commit !== undefined && events.length > 0;
    await emitStopping(board, waits ? events.filter(({ type }) => type !== "hold_lifted") : events);
    if (waits) await board.emit([{ type: "commit_awaited", todo_id: gate.id, commit }], SYSTEM);
    if (events.length > 0) await applyAnswer(board, await board.todo(gate.id));
    if (events.length > 0 && answer.outcome === "rejected") await learnFromRejection(board, gate, held, note);
    return {
      gate_id: gate.id,
      outcome: answer.outcome,
      changed: events.length > 0,
      held_todo_ids,
    };
  });
}

/** What a person has committed since they were reminded, if other work waits for that reminder. */
async function commitFor(session: Session, id: string): Promise<string | undefined> {
  const todo = await session.read((board) => board.todo(id));
  const found =
    todo.kind === "reminder" ? await outsideCommit(session, todo.id, { since: todo.created_at }) : undefined;
  return found?.awaited ? found.commit : undefined;
}

export function listGates(
  session: Session,
  options: { all?: boolean } = {},
): Promise<{ gates: (TodoView & { gate_id: string; plan?: PlanView })[] }> {
  return session.read(async (board) => {
    const gates = await board.todos({ columns: options.all ? ["asking", "answered"] : ["asking"], order: "age" });
    const views = [];
    for (const gate of gates)
      views.push({ gate_id: gate.id, ...todoView(board, gate), ...(await planOfGate(board, gate)) });
    return { gates: views };
  });
}

/** Withdraws the gates that loopx opened for a cause that has gone. */
export async function withdrawGates(board: Board, cause: GateCause): Promise<void> {
  for (const hold of board.goal.holds.filter((hold) => hold.cause === cause)) {
    await board.emit(decideCancel(await board.todo(hold.gate_id), []), SYSTEM);
  }
}
