import { isAgent } from "../../kernel/authority.js";
import { badInput, refusal } from "../../kernel/errors.js";
import { withCaveats } from "../../kernel/state/caveats.js";
import { IN_PLACE_LIMITS } from "../../kernel/state/findings.js";
import type { Report, Todo, Validation } from "../../kernel/state/model.js";
import { isForPerson, label, shortId } from "../../kernel/state/todo.js";
import { bounded } from "../../kernel/text.js";
import { checksFor } from "../../kernel/turn/checks.js";
import type { ClaimedTodo } from "../../kernel/turn/claims.js";
import { interruptionOf, objectionTo } from "../../kernel/turn/completion.js";
import { decideFailedCheck } from "../../kernel/turn/endings.js";
import { hasScopeRules } from "../../kernel/turn/scopes.js";
import type { Board } from "../board.js";
import { ownTodo, targetTodo } from "../claims/claims.js";
import { reportedUsage } from "../claims/leases.js";
import { afterTurn } from "../claims/turn-end.js";
import { requireVerdicts } from "../criteria/trial.js";
import { answerGate } from "../gates/gates.js";
import { requireCompletePlan } from "../plan/staged.js";
import type { Session } from "../session.js";
import { addToBoard, teamFor } from "../todos/add.js";
import type { TodoInput } from "../todos/input.js";
import { deliveredFindings, type FindingsView } from "../views/findings.js";
import { completeWork } from "./complete.js";
import { outsideCommit } from "./outside-commit.js";
import { verifyCheckout } from "./verify-checkout.js";

export interface WriteBackInput {
  id?: string;
  token?: string;
  /** `progress` spends and releases, and leaves the todo open. With no kind, the claim's pending result is written back. */
  kind?: Report["kind"];
  evidence?: string;
  noChange?: string;
  /** Why the todo calls for removing or loosening a check. */
  changesChecks?: string;
  /** What was not done, could not be checked, or was assumed. */
  caveats?: string[];
  successors?: TodoInput[];
  /** For a todo that is a gate. */
  outcome?: "approved" | "rejected";
  signal?: AbortSignal;
}

export interface WrittenBack extends FindingsView {
  todo_id: string;
  completed: boolean;
  changed: boolean;
  /** Inside a turn: the report is recorded, and the runner will validate it. */
  reported?: boolean;
  /** False when no validator is set. */
  checked: boolean;
  validation: { passed: boolean | null; exit_code: number | null; output_tail: string };
  successor_todo_ids: string[];
  /** What a write-back cannot give that a lane does, in a sentence. `null` unless work was accepted in place. */
  limits: string | null;
}

/** A dry run starts no validator. */
const ASSUMED_TO_PASS: Validation = { passed: true, exit_code: 0, output_tail: "", commands: [] };
const NOT_RUN = { passed: null, exit_code: null, output_tail: "" };
const NO_FINDINGS = { proof: null, flags: [], checked_in: null, limits: null };

/** The last two stages of a turn, for work in the caller's checkout. Inside a turn it only records the agent's report. */
export async function writeBack(session: Session, input: WriteBackInput): Promise<WrittenBack> {
  const team = await teamFor(session, input.successors ?? []);
  const addSuccessors = async (board: Board, parent: string): Promise<string[]> =>
    input.successors?.length
      ? (await addToBoard(board, input.successors, { team, parent })).map(({ todo_id }) => todo_id)
      : [];

  // A preview first, so that a mistake in the request is found before a long validator runs.
  const plan = await session.read(async (board) => {
    const todo = await targetTodo(board, input.id);
    if (isForPerson(todo) || isRepeat(board, todo, input.token)) return { todo };
    const held = await writableTodo(board, todo.id, input.token);
    await requireVerdicts(board, held);
    const report = withReason(reportOf(held, input), input.changesChecks);
    await addSuccessors(board, todo.id);
    return { todo, held, report, policy: board.goal.policy };
  });
  const { todo, held, report, policy } = plan;

  if (isForPerson(todo)) return answerAsCompletion(session, todo, input);
  if (!held)
    return {
      ...outcomeOf(todo.id, todo.result?.validation),
      ...findingsIn(todo),
      completed: true,
      changed: false,
      successor_todo_ids: todo.result?.successors ?? [],
    };

  if (session.actor.turn) {
    return session.write(async (board) => {
      await writableTodo(board, todo.id, held.claim.token);
      const successor_todo_ids = await addSuccessors(board, todo.id);
      if (todo.kind === "plan") await requireCompletePlan(board, held, report);
      await board.emit([{ type: "result_reported", todo_id: todo.id, report }]);
      return { ...outcomeOf(todo.id), completed: false, changed: true, reported: true, successor_todo_ids };
    });
  }

  const checkedUnder = { checks: checksFor(policy, held), policy };
  const guard = isAgent(session.actor) && hasScopeRules(policy, held) && !session.dryRun;
  const validation = session.dryRun
    ? undefined
    : await verifyCheckout(session, held, policy, { guard, signal: input.signal });
  const delivery = { to: "in_place", ...(await outsideCommit(session, todo.id)) } as const;

  const result = await session.write(async (board): Promise<WrittenBack | Todo> => {
    const current = await writableTodo(board, todo.id, held.claim.token);
    const work = {
      report: reasonAsEvidence(report),
      validation: session.dryRun ? ASSUMED_TO_PASS : validation,
      checkedUnder,
      delivery,
    };
    if (validation && objectionTo(board.goal, current, work)?.ending === "failed") {
      const end = { now: board.now, usage: await reportedUsage(board, current.claim) };
      await board.emit(decideFailedCheck(board.goal, current, validation, end));
      const after = await board.todo(todo.id);
      if (!after.claim) await afterTurn(board, current);
      return after;
    }
    const successors = await addSuccessors(board, todo.id);
    const successor_todo_ids = await completeWork(board, current, { ...work, successors });
    const findings = session.dryRun ? undefined : findingsIn(await board.todo(todo.id));
    return {
      ...outcomeOf(todo.id, validation),
      ...findings,
      completed: report.kind === "done",
      changed: true,
      successor_todo_ids,
    };
  });
  if ("completed" in result) {
    if (guard) (await import("./scope-guard.js")).endGuard(session, todo.id);
    return result;
  }

  const hint = result.claim
    ? "The claim is still yours: fix it, and write back again."
    : `That was its last attempt. A person can run loopx todo retry ${shortId(todo.id)}`;
  const message = `Validation of ${label(todo.id)} failed: ${validation?.commands.at(-1)}`;
  const details = { ...outcomeOf(todo.id, validation), completed: false, changed: false };
  throw refusal("validation_failed", message, hint, details);
}

/** Completing a reminder, or a gate with its outcome, answers it. */
async function answerAsCompletion(session: Session, todo: Todo, input: WriteBackInput): Promise<WrittenBack> {
  if (todo.kind === "gate" && !input.outcome && !isAgent(session.actor)) {
    const hint = `Answer it: loopx gate approve ${shortId(todo.id)}, or reject.`;
    throw badInput("answer_required", `${label(todo.id)} is a gate.`, hint);
  }
  const { changed } = await answerGate(session, todo.id, {
    outcome: input.outcome ?? "approved",
    note: input.evidence,
  });
  return { ...outcomeOf(todo.id), completed: true, changed, successor_todo_ids: [] };
}

/** The caller's claim, unless the todo has been edited or has come to wait for something. */
async function writableTodo(board: Board, id: string, token: string | undefined): Promise<ClaimedTodo> {
  const todo = await ownTodo(board, id, token);
  const interruption = interruptionOf(todo);
  if (interruption) throw refusal(interruption.code, interruption.reason, interruption.hint);
  return todo;
}

/** The same write-back again, as after a crash between the commit and the reply. */
function isRepeat(board: Board, todo: Todo, token: string | undefined): boolean {
  const given = board.actor.turn?.token ?? token;
  return (
    todo.status === "done" && todo.result?.by === board.actor.id && (given === undefined || given === todo.result.token)
  );
}

function reportOf(todo: ClaimedTodo, { kind, evidence, noChange, caveats = [] }: WriteBackInput): Report {
  if (todo.kind === "review" && !todo.claim.verdict) {
    throw refusal(
      "verdict_required",
      `${label(todo.id)} is a review.`,
      `Give the verdict: loopx todo review ${shortId(todo.reviews ?? todo.id)} --approve, or --request-changes "…"`,
    );
  }
  if (kind === undefined) {
    const { report } = todo.claim;
    if (report) return { ...report, evidence: withCaveats(report.evidence, caveats) };
    throw refusal(
      "no_result",
      `No result waits on ${label(todo.id)}.`,
      'Run loopx codex-cli run first, or give --evidence "what was done".',
    );
  }
  const said = evidence ?? noChange;
  if (said === undefined)
    throw badInput(
      "evidence_required",
      "A write-back needs evidence.",
      'Add --evidence "what was done, and how you know".',
    );
  return {
    kind,
    evidence: bounded("evidence", withCaveats(bounded("evidence", said), caveats)),
    no_change: noChange === undefined ? undefined : bounded("note", noChange),
  };
}

function withReason(report: Report, reason: string | undefined): Report {
  if (reason === undefined) return report;
  if (reason.trim() !== "") return { ...report, changes_checks: bounded("note", reason) };
  throw badInput("empty_text", "The reason for changing the checks is empty.", "Say why the todo calls for it.");
}

/** Outside a turn no gate shows the reason to a person, so the evidence keeps it. */
function reasonAsEvidence(report: Report): Report {
  const { evidence, changes_checks: reason } = report;
  return reason ? { ...report, evidence: `${evidence}\nIt changes the checks: ${reason}` } : report;
}

function findingsIn(todo: Todo): FindingsView & Pick<WrittenBack, "limits"> {
  const findings = deliveredFindings(todo);
  const isInPlace = findings.proof !== null && (findings.checked_in ?? "in_place") === "in_place";
  return { ...findings, limits: isInPlace ? `It was accepted ${IN_PLACE_LIMITS}.` : null };
}

function outcomeOf(
  todo_id: string,
  validation?: Validation,
): Omit<WrittenBack, "completed" | "changed" | "successor_todo_ids"> {
  return { todo_id, checked: validation !== undefined, validation: validation ?? NOT_RUN, ...NO_FINDINGS };
}
