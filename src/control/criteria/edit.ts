// Who may change criteria: a planner its own drafts, and a person any.

import { isAgent, requirePerson } from "../../kernel/authority.js";
import { type Criterion, criterionLabel } from "../../kernel/criteria.js";
import { refusal } from "../../kernel/errors.js";
import { redact, scrub, withoutSecrets } from "../../kernel/privacy.js";
import { bounded, LIMITS, oneLine, secretInCommand } from "../../kernel/text.js";
import type { Board } from "../board.js";
import type { Session } from "../session.js";
import { newCriterionId } from "./drafts.js";
import { allCriteria, CRITERIA, criterionNamed } from "./records.js";
import { withdrawSettled } from "./rounds.js";

export interface CriterionInput {
  text: string;
  check?: string;
}

export interface CriterionChanged {
  criterion_id: string;
  changed: boolean;
  /** It counts once its plan is approved. */
  draft: boolean;
}

export function addCriterion(session: Session, input: CriterionInput): Promise<CriterionChanged & { added: boolean }> {
  return session.write((board) => addCriterionTo(board, input));
}

/** In a planning turn it is a draft of that plan. The same text and command again adds nothing. */
export async function addCriterionTo(
  board: Board,
  input: CriterionInput,
  draft?: string,
): Promise<CriterionChanged & { added: boolean }> {
  const plan = (await callersPlan(board, "add a criterion outside a plan")) ?? draft;
  const { text, check, proposed } = checked(board, input);
  const all = await allCriteria(board);
  const same = all.find((other) => oneLine(other.text) === oneLine(text) && (!other.draft || other.draft === plan));
  if (same) {
    if (check === undefined || isStored(board, check, same)) return { ...result(same, false), added: false };
    const name = criterionLabel(same.id);
    const hint = `Change it with loopx criterion edit ${name} --check "…"`;
    throw refusal("criterion_exists", `${name} says that already, and is decided in another way.`, hint);
  }
  if (all.length >= LIMITS.criteria)
    throw refusal("too_long", `A goal can have at most ${LIMITS.criteria} criteria.`, "Join some, or remove some.");
  const criterion = { id: await newCriterionId(board), text, check, proposed, draft: plan };
  await CRITERIA.put(board, criterion.id, criterion);
  return { ...result(criterion, true), added: true };
}

export function editCriterion(
  session: Session,
  name: string,
  changes: Partial<CriterionInput>,
): Promise<CriterionChanged> {
  return session.write((board) => editCriterionOn(board, name, changes));
}

/** An empty `check` leaves it to an agent. A changed criterion is judged afresh. */
export async function editCriterionOn(
  board: Board,
  name: string,
  changes: Partial<CriterionInput>,
): Promise<CriterionChanged> {
  const before = await ownCriterion(board, name);
  const given = checked(board, { text: changes.text ?? before.text, check: changes.check || undefined });
  const { check, proposed } = changes.check === undefined ? before : given;
  const isSameCheck = isStored(board, check, before);
  if (isSameCheck && given.text === before.text && proposed === before.proposed) return result(before, false);
  const { id, draft } = before;
  const baseline = isSameCheck ? before.baseline : undefined;
  await CRITERIA.put(board, id, { id, text: given.text, check, proposed, draft, baseline });
  if (!draft) await withdrawSettled(board, id);
  return result(before, true);
}

export function removeCriterion(session: Session, name: string): Promise<CriterionChanged> {
  return session.write((board) => removeCriterionFrom(board, name));
}

export async function removeCriterionFrom(board: Board, name: string): Promise<CriterionChanged> {
  const criterion = await ownCriterion(board, name);
  await CRITERIA.remove(board, criterion.id);
  if (!criterion.draft) await withdrawSettled(board, criterion.id);
  return result(criterion, true);
}

/** The plan that the caller is writing. Undefined for a person, and refused for any other agent. */
async function callersPlan(board: Board, action: string): Promise<string | undefined> {
  const turn = await board.callersTurn();
  if (turn?.kind === "plan") return turn.id;
  requirePerson(board.actor, action);
  return undefined;
}

async function ownCriterion(board: Board, name: string): Promise<Criterion> {
  const criterion = await criterionNamed(board, name);
  const action = "change an approved criterion";
  if (criterion.draft !== (await callersPlan(board, action))) requirePerson(board.actor, action);
  return criterion;
}

function checked(board: Board, input: CriterionInput): Pick<Criterion, "text" | "check" | "proposed"> {
  const text = redact(bounded("text", input.text).trim(), board.paths);
  const check = input.check === undefined ? undefined : bounded("command", input.check);
  const proposed = (check !== undefined && isAgent(board.actor)) || undefined;
  // The plan would show it redacted, and a person must see all that they approve.
  if (check && proposed && withoutSecrets(check) !== check) throw secretInCommand();
  return { text, check, proposed };
}

function isStored(board: Board, check: string | undefined, stored: Criterion): boolean {
  return scrub({ check }, board.paths).check === stored.check;
}

function result({ id, draft }: Criterion, changed: boolean): CriterionChanged {
  return { criterion_id: id, changed, draft: draft !== undefined };
}
