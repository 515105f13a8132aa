// Moves acceptance on: commands, then an agent's trial, then todos for what failed. Any lane calls it before it claims.

import { type Team, usesWorktrees } from "../../config/team.js";
import { type AcceptancePart, areAllMet, decideRoundEnd, dueFor, needsVerdict } from "../../kernel/acceptance.js";
import { type Criterion, stateOf } from "../../kernel/criteria.js";
import { misfitFor, type Worker } from "../../kernel/routing.js";
import { isDrained, needsPlanning, todosLeft } from "../../kernel/schedule.js";
import { PERSON, type Todo } from "../../kernel/state/model.js";
import { isFinished } from "../../kernel/state/todo.js";
import { plural } from "../../kernel/text.js";
import { shortHash } from "../../system/ids.js";
import type { Board } from "../board.js";
import { isSyncing } from "../landing/base-sync.js";
import { listLanes, teamWorkers } from "../team/lanes.js";
import { hasSandbox } from "../team/sandbox.js";
import { addToBoard } from "../todos/add.js";
import type { TodoInput } from "../todos/input.js";
import { addFixes, cancelOwn, withdrawFixes } from "./fixes.js";
import { changeProgress, progressOf, versionOf } from "./progress.js";
import { askAboutCommands, askToGoOn, withdrawStopGate } from "./questions.js";
import { allCriteria, approvedCriteria, CRITERIA } from "./records.js";

/** Whether a lane with `plans = true` gets a todo to plan. After the first plan, criteria say what is still missing. */
export async function wantsPlanning(board: Board): Promise<boolean> {
  const { goal } = board;
  if (!needsPlanning(goal) || !goal.policy.objective) return false;
  return !goal.planning.new_work || (await allCriteria(board)).length === 0;
}

/** Whether every criterion is met on the product as it is, and no plan is waiting to add more. */
export async function isGoalAccepted(board: Board): Promise<boolean> {
  const all = await allCriteria(board);
  return all.length === 0 || (all.every(({ draft }) => !draft) && areAllMet(all, await versionOf(board)));
}

/** Why no lane will ever judge this team's work. */
export function whyNotJudged({ land, lanes }: Team): string | undefined {
  if (land === "branch" || !usesWorktrees(lanes)) return undefined;
  return `With land = "${land}" the work is on no one branch, so no lane can judge the criteria. Give each your own loopx criterion verdict.`;
}

/** Returns whether it changed the board. */
export async function advanceAcceptance(board: Board, team: Team): Promise<boolean> {
  const all = await allCriteria(board);
  if (all.length === 0) return false;
  const before = board.eventCount;
  await advance(board, team, all);
  return board.eventCount > before;
}

async function advance(board: Board, team: Team, all: Criterion[]): Promise<void> {
  const criteria = all.filter(({ draft }) => !draft);
  const waitsForPerson = await askAboutCommands(board, criteria, hasSandbox(team));
  const workers = teamWorkers(await listLanes(board), team);
  const open = await openAcceptance(board);
  if (open && !open.claim && (waitsForPerson || isMisplaced(board, open, workers) || (await isSettled(board, open))))
    await withdraw(board, open);
  const { goal } = board;
  const isPlanning =
    criteria.length < all.length || (team.lanes.some(({ plans }) => plans) && (await wantsPlanning(board)));
  if (waitsForPerson || isPlanning || goal.paused || !isDrained(goal) || whyNotJudged(team) || (await isSyncing(board)))
    return;

  const now = await versionOf(board);
  for (const part of ["commands", "trial"] as const) {
    const due = dueFor(part, criteria, now);
    if (due.length > 0 && (await addAcceptance(board, team, workers, part, due))) return;
  }
  // All of them, unless a person has cancelled a part.
  const judged = criteria.filter((criterion) => !needsVerdict(criterion, now));
  const end = decideRoundEnd(judged, now, (await progressOf(board)).idle_rounds);
  if (!end) return;
  for (const criterion of end.gained) await CRITERIA.put(board, criterion.id, { ...criterion, was_met: true });
  await changeProgress(board, { idle_rounds: end.idleRounds });
  if (end.next === "fix") await addFixes(board, end.unanswered);
  if (end.next === "ask") await askToGoOn(board, end.unanswered);
  else if (end.next === "fix" || areAllMet(criteria, now)) await withdrawStopGate(board);
}

/** More work has come, which it would miss; or the lanes that it was meant for are gone, and others are there. */
function isMisplaced({ goal }: Board, todo: Todo, workers: Worker[]): boolean {
  if (todo.status !== "open" || todo.waiting_on.length > 0) return false;
  const isOvertaken = todosLeft(goal) > 1;
  const able = testersAmong(workers, todo.land !== undefined);
  return isOvertaken || (todo.acceptance === "trial" && able.length > 0 && able.every((each) => misfitFor(todo, each)));
}

/** Returns false if a person has cancelled the todo for this very product. */
async function addAcceptance(
  board: Board,
  team: Team,
  workers: Worker[],
  part: AcceptancePart,
  due: Criterion[],
): Promise<boolean> {
  const { asked, skipped = [], authors, work } = await progressOf(board);
  const about = shortHash(JSON.stringify([work, board.goal.tip, due.map(({ id, text, check }) => [id, text, check])]));
  if (asked && !skipped.includes(asked.about) && (await board.todo(asked.todo_id)).status === "cancelled")
    await changeProgress(board, { skipped: [...skipped.slice(-1), asked.about] });
  if ((await progressOf(board)).skipped?.includes(about)) return false;
  const onBranch = usesWorktrees(team.lanes) || board.goal.tip !== undefined;
  const count = `${due.length} ${due.length === 1 ? "criterion" : "criteria"}`;
  const input: TodoInput = {
    kind: "acceptance",
    acceptance: part,
    text: part === "trial" ? `Try the product against ${count}` : `Run the criteria's ${plural(due.length, "command")}`,
    // Only a lane with a worktree can reach the integration branch.
    land: onBranch ? "branch" : undefined,
    ...(part === "trial" && chooseTester(testersAmong(workers, onBranch), authors, board.goal.policy.review)),
  };
  const [added] = await addToBoard(board, [input], { bySystem: true });
  if (added) await changeProgress(board, { asked: { todo_id: added.todo_id, about } });
  return true;
}

function testersAmong(workers: Worker[], onBranch: boolean): Worker[] {
  return workers.filter(({ takes, lands }) => takes !== "shell" && (lands || !onBranch));
}

/** Every trial is a new conversation. Where the team allows it, it is also another lane's than the authors'. */
function chooseTester(workers: Worker[], authors: string[], reviewRole = "reviewer"): Partial<TodoInput> {
  const others = workers.filter(({ id }) => !authors.includes(id));
  const isGeneral = ({ only_role }: Worker): boolean => !only_role;
  const reviewer = others.find(({ role }) => role === reviewRole);
  if (reviewer) return { for_role: reviewer.role, excluded_agents: authors };
  if (others.some(isGeneral)) return { excluded_agents: authors };
  return workers.some(isGeneral) ? {} : { for_role: (others[0] ?? workers[0])?.role };
}

async function openAcceptance(board: Board): Promise<Todo | undefined> {
  const { asked } = await progressOf(board);
  const todo = asked && (await board.todo(asked.todo_id));
  return todo && !isFinished(todo) ? todo : undefined;
}

async function withdraw(board: Board, todo: Todo): Promise<void> {
  await cancelOwn(board, todo);
  await changeProgress(board, { asked: undefined });
}

/** Nothing is left for it to judge. One whose tester has asked a question stays until that is answered. */
async function isSettled(board: Board, { acceptance = "trial", waiting_on }: Todo): Promise<boolean> {
  return (
    waiting_on.length === 0 && dueFor(acceptance, await approvedCriteria(board), await versionOf(board)).length === 0
  );
}

/** After a person has judged, changed or removed a criterion: takes back what has nothing left to decide. */
export async function withdrawSettled(board: Board, criterionId: string): Promise<void> {
  const [criteria, open] = [await approvedCriteria(board), await openAcceptance(board)];
  if (open && !open.claim && (await isSettled(board, { ...open, waiting_on: [] }))) await withdraw(board, open);
  await withdrawFixes(board, criterionId);
  await askAboutCommands(board, criteria, true);
  if (criteria.some((criterion) => stateOf(criterion) === "failed")) return;
  await withdrawStopGate(board);
  await changeProgress(board, { idle_rounds: 0 });
}

/** A person asks whether the goal is met now. The verdicts cannot know of their own edits, or of a service that is back. */
export async function renewVerdicts(board: Board): Promise<void> {
  for (const criterion of await approvedCriteria(board)) {
    const { id, verdict } = criterion;
    if (verdict && verdict.by !== PERSON && !verdict.repeat)
      await CRITERIA.put(board, id, { ...criterion, verdict: { ...verdict, repeat: true } });
  }
}
