// Adding a goal beside others, and choosing among them.
import { TEAM_FILE } from "../../config/team.js";
import { requirePerson } from "../../kernel/authority.js";
import { restoreHome } from "../../kernel/privacy.js";
import type { Policy } from "../../kernel/state/model.js";
import { withoutUndefined } from "../../kernel/state/patch.js";
import type { Env } from "../../system/files.js";
import type { Session } from "../session.js";
import { isUp, listLanes } from "../team/lanes.js";
import { goalInTeamFile, goalInUse } from "./goal-in-use.js";
import { createGoal, type PolicyInput } from "./goals.js";
import { writeRegistry } from "./registry.js";

/** What makes work checked. A final check says when one goal is finished, and a review needs its team's reviewer. */
const INHERITED = [
  "validate",
  "validate_timeout_seconds",
  "protect",
  "guard",
  "check_paths",
  "max_parallel_checks",
  "base",
] as const;

type Inherited = Partial<Pick<Policy, (typeof INHERITED)[number]>>;

export interface AddedGoal {
  /** False when the goal was there already. */
  added: boolean;
  goal_id: string;
  validate: string | null;
  base: string | null;
  /** The goal whose checks it took, and the settings that it took. */
  inherited_from: string | null;
  inherited: Inherited;
  /** The goal that bare commands mean. Null while `loopx.toml` keeps that from being known. */
  goal_in_use: string | null;
}

/**
 * Adds the session's goal. What `input` leaves out of its checks comes from the goal in use, and else from `detected`,
 * which is what the project's files suggest.
 */
export async function addGoal(session: Session, input: PolicyInput, detected: PolicyInput = {}): Promise<AddedGoal> {
  const { project, store, goalId } = session;
  const others = (await store.goalIds()).filter((id) => id !== goalId);
  const [first] = others;
  const from = first && (await goalInUse(project, store, others).catch(() => first));
  const inherited = from ? await checksOf(session.with({ goalId: from }), input) : {};
  // Check paths were matched against the repository when they were set, and their files may be gone since.
  const { check_paths, ...rest } = inherited;
  const policy = { ...withoutUndefined(detected), ...rest, ...withoutUndefined(input) };
  const added = await createGoal(session, policy, async (board) => {
    if (check_paths) await board.emit([{ type: "goal_changed", changes: { check_paths } }]);
  });
  const inUse = await goalInUse(project, store, session.dryRun && added && first ? others : [...others, goalId]).catch(
    () => null,
  );
  return {
    added,
    goal_id: goalId,
    validate: (added && policy.validate?.trim()) || null,
    base: (added && policy.base) || null,
    inherited_from: (added && from) || null,
    inherited: added ? inherited : {},
    goal_in_use: inUse,
  };
}

function checksOf(session: Session, given: PolicyInput): Promise<Inherited> {
  return session.read(async ({ goal: { policy }, paths }) => {
    const own = { ...policy, validate: policy.validate && restoreHome(policy.validate, paths.home) };
    const taken = INHERITED.filter((key) => given[key] === undefined && own[key] !== undefined && `${own[key]}` !== "");
    return Object.fromEntries(taken.map((key) => [key, own[key]]));
  });
}

export interface ChosenGoal {
  /** The goal that bare commands mean from now on. */
  goal_id: string;
  changed: boolean;
  warnings: string[];
}

/** Makes bare commands in this clone mean the session's goal. With `clear`, the choice is withdrawn. */
export async function useGoal(session: Session, env: Env, { clear = false } = {}): Promise<ChosenGoal> {
  requirePerson(session.actor, "choose the goal in use");
  const { project, store } = session;
  const goals = await store.goalIds();
  const settings = { ...project.settings, goal: clear ? undefined : session.goalId };
  const before = await goalInUse(project, store, goals).catch(() => undefined);
  const goal_id = await goalInUse({ ...project, settings }, store, goals);
  if (!session.dryRun) writeRegistry(project.settingsFile, settings);
  const warnings = await choiceNotes(session, goal_id, env);
  for (const id of await otherRunningGoals(session.with({ goalId: goal_id })))
    warnings.push(`The team of ${id} goes on working on ${id}. To stop it: loopx down --goal-id ${id}`);
  return { goal_id, changed: goal_id !== before, warnings };
}

/** Where something else names a goal than the one in use, says which of them counts. */
export async function choiceNotes({ project, store }: Session, inUse: string, env: Env): Promise<string[]> {
  const configured = await goalInTeamFile(project.root).catch(() => undefined);
  const { LOOPX_GOAL_ID: exported } = env;
  const notes: string[] = [];
  if (exported && exported !== inUse)
    notes.push(`LOOPX_GOAL_ID comes first, so in this shell commands mean ${exported} until you unset it.`);
  if (configured && configured !== inUse && (await store.goalIds()).includes(configured))
    notes.push(`${TEAM_FILE} names ${configured}, but goal use comes first. To follow the file: loopx goal use ""`);
  return notes;
}

/** The project's other goals that have a lane up on this host. */
export async function otherRunningGoals(session: Session): Promise<string[]> {
  const running: string[] = [];
  for (const goalId of await session.store.goalIds()) {
    const lanes = goalId === session.goalId ? [] : await session.with({ goalId }).read(listLanes);
    if (lanes.some((lane) => isUp(lane) && !lane.remote)) running.push(goalId);
  }
  return running;
}
