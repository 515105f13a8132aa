// `loopx plan`: adds the todo for which a lane writes a plan.

import { basename } from "node:path";
import { TEAM_FILE, type Team } from "../../config/team.js";
import { requirePerson } from "../../kernel/authority.js";
import { badInput, refusal } from "../../kernel/errors.js";
import { planningText } from "../../kernel/plan.js";
import { redact } from "../../kernel/privacy.js";
import { isDrained } from "../../kernel/schedule.js";
import type { Todo } from "../../kernel/state/model.js";
import { finishedCounts } from "../../kernel/state/outcome.js";
import { identityOf, isFinished, label, newSpec, shortId, todoId } from "../../kernel/state/todo.js";
import { bounded, headline, LIMITS, oneLine } from "../../kernel/text.js";
import type { Board } from "../board.js";
import type { Session } from "../session.js";
import { redactionWarning } from "../todos/add.js";
import { putOnBoard } from "../todos/put.js";
import { plannedLanes } from "./takers.js";
import { openPlanGates } from "./waiting.js";

/** A sentence or a specification, and not both. */
export interface PlanInput {
  text?: string;
  /** `name` is the file as a person knows it. */
  specification?: { name: string; text: string };
  /** The plan starts with no gate. */
  yes?: boolean;
}

export interface PlanRequested {
  todo_id: string;
  /** False if the same plan is being written, or waits at its gate. */
  added: boolean;
  /** Its gate, if it waits at one already. */
  gate_id: string | null;
  /** The goal had no objective, and now has this one. */
  objective_set: boolean;
  warnings: string[];
}

/** What is to be planned, in a line and in full. It refuses what no model should be paid to read. */
export function checkedRequest({ text, specification }: PlanInput): { title: string; detail?: string } {
  const example = 'loopx plan "export the report as CSV", or loopx plan --file SPEC.md';
  if (text !== undefined && specification)
    throw badInput("bad_usage", "Give a sentence or a file, not both.", "Put the sentence in the file.");
  if (!specification) {
    if (!/[\p{L}\p{N}]/u.test(text ?? "")) throw badInput("empty_text", "Say what to plan.", example);
    if ((text ?? "").length > LIMITS.text - 100)
      throw badInput("too_long", "That is too long for a sentence.", "Put it in a file: loopx plan --file SPEC.md");
    return { title: bounded("text", text ?? "").trim() };
  }
  const { name, text: detail } = specification;
  const first = titleOf(detail);
  if (first === undefined) throw badInput("empty_text", `${name} is empty.`, "Say in it what you want.");
  if (detail.length > LIMITS.detail) {
    const message = `${name} has ${detail.length} characters; the limit is ${LIMITS.detail}.`;
    throw badInput("too_long", message, 'Commit it, and name it in a sentence: loopx plan "build what FILE says"');
  }
  return { title: `${first} (${basename(name)})`, detail: bounded("detail", detail).trim() };
}

/** The first line with words in it, past any front matter and comments. */
function titleOf(text: string): string | undefined {
  const body = text.replace(/^\s*---\n[\s\S]*?\n---\s*\n/, "").replace(/<!--[\s\S]*?-->/g, "");
  const hasWords = (line: string): boolean => /[\p{L}\p{N}]/u.test(line) && !line.startsWith("```");
  const line = body.split("\n").find(hasWords) ?? text.split("\n").find(hasWords);
  return line && headline(oneLine(line).replace(/^[#>*-]+ | #+$/g, ""), 200);
}

export async function requestPlan(session: Session, input: PlanInput, team?: Team): Promise<PlanRequested> {
  requirePerson(session.actor, "ask for a plan");
  const { title, detail } = checkedRequest(input);
  const lanes = team ?? (await session.team());
  const warnings = [redactionWarning(session, title) || []].flat();
  return session.write(async (board) => {
    const for_role = await plannersRole(board, lanes);
    const objective_set = await lacksObjective(board, title);
    if (objective_set) await board.emit([{ type: "goal_changed", changes: { objective: title } }]);
    const plan = { yes: input.yes || undefined };
    const spec = newSpec(todoId(board.goal.counters.todo + 1), "plan", redact(planningText(title), board.paths), {
      detail: detail && redact(detail, board.paths),
      priority: "P0",
      for_role,
      plan,
    });
    if (board.goal.paused) warnings.push("The goal is paused. Nothing is planned until loopx goal resume");

    const gates = await openPlanGates(board);
    const gateOf = ({ id }: Todo): Todo | undefined => gates.find(({ draft }) => draft === id);
    const same = (await board.todos({ identities: [identityOf(spec)] })).find(
      (todo) => todo.plan && (!isFinished(todo) || gateOf(todo)),
    );
    if (!same) {
      await putOnBoard(board, [spec]);
      return { todo_id: spec.id, added: true, gate_id: null, objective_set, warnings };
    }
    const gate = gateOf(same);
    if (same.detail !== spec.detail || same.plan?.yes !== plan.yes) {
      const how = same.detail === spec.detail ? `${plan.yes ? "without" : "with"} --yes` : "from another version of it";
      const hint = gate
        ? `Answer that first: loopx gate approve ${shortId(gate.id)}, or reject.`
        : `To start again, first run loopx todo cancel ${shortId(same.id)}`;
      throw refusal("plan_exists", `${label(same.id)} plans that already, ${how}.`, hint);
    }
    if (same.status !== "open" && !gate)
      warnings.push(`It is ${same.status}. Run loopx todo retry ${shortId(same.id)}`);
    return { todo_id: same.id, added: false, gate_id: gate?.id ?? null, objective_set, warnings };
  });
}

/** An objective that came from a plan which was dropped, with nothing done or left to do, would mislead every agent. */
async function lacksObjective(board: Board, title: string): Promise<boolean> {
  const { goal } = board;
  const { objective } = goal.policy;
  if (objective === "") return true;
  const isUnused = isDrained(goal) && goal.counts.asking + finishedCounts(goal).done === 0;
  if (!isUnused || objective === title) return false;
  const earlier = await board.todos({ identities: [identityOf({ kind: "plan", text: planningText(objective) })] });
  return earlier.some(({ plan }) => plan);
}

/** The role of the lane that plans, if the team has one. Otherwise any model lane will do. */
async function plannersRole(board: Board, team: Team): Promise<string | undefined> {
  const models = (await plannedLanes(board, team)).filter(({ takes }) => takes !== "shell");
  if (models.length === 0) {
    const hint = `Add one to ${TEAM_FILE}, with agent = "codex" or "claude", and run loopx up`;
    throw refusal("no_model_lane", "The team has no model lane to write a plan.", hint);
  }
  const planner = models.find(({ id }) => team.lanes.some((lane) => lane.id === id && lane.plans));
  return (planner ?? (models.every(({ only_role }) => only_role) ? models[0] : undefined))?.role;
}
