// A waiting plan in the user's editor.

import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { parsePlan, planAsToml } from "../control/plan/parse.js";
import { readPlan, submitPlan } from "../control/plan/submit.js";
import type { Session } from "../control/session.js";
import { requirePerson } from "../kernel/authority.js";
import { hasCode, LoopxError } from "../kernel/errors.js";
import { shortId } from "../kernel/state/todo.js";
import { chosenProgram, programFailure, runUsersProgram } from "../system/editor.js";
import { writePrivateFile } from "../system/files.js";
import { shortHash } from "../system/ids.js";
import { shellLine } from "../system/shell.js";
import { readTextFile } from "../system/text-file.js";

/** Gives the editor the terminal for as long as it runs. */
type Lend = (edit: () => Promise<number>) => Promise<number>;

/** An edit that cannot be applied stays in its file, and the next call opens that again. */
export async function editPlan(
  session: Session,
  name: string | undefined,
  lend: Lend = (edit) => edit(),
): Promise<{ gate_id: string; changed: boolean }> {
  requirePerson(session.actor, "open a plan in an editor");
  const { root, runtimeRoot } = session.project;
  const { gate_id, document: basis } = await readPlan(session, name);
  const editor = await chosenProgram(root, "editor");
  const original = planAsToml(basis);
  // An edit of a plan that has changed since has another name, so it is neither opened nor overwritten.
  const [folder, prefix] = [join(runtimeRoot, "plans"), `${session.goalId}-${shortId(gate_id)}-`];
  const path = join(folder, `${prefix}${shortHash(original)}.toml`);
  const older = existsSync(folder)
    ? readdirSync(folder).filter((file) => file.startsWith(prefix) && file.endsWith(".toml"))
    : [];
  const notes = older.map(
    (file) => `# The plan has changed since your earlier edit, which is kept in ${join(folder, file)}\n`,
  );
  const opened = existsSync(path) ? original : notes.join("") + original;
  if (!existsSync(path)) writePrivateFile(path, opened);
  const code = await lend(() => runUsersProgram(editor, [path], root, process.env));
  let text: string | undefined;
  try {
    text = readTextFile(path, "plan");
    if (code !== 0) throw programFailure("editor", editor, code);
    const isEdited = text !== opened && /^\s*[^#\s]/m.test(text);
    const changed = isEdited && (await submitPlan(session, parsePlan("plan", text), { gate: gate_id, basis })).changed;
    if (!session.dryRun || !isEdited) rmSync(path);
    return { gate_id, changed };
  } catch (error) {
    if (text === opened) rmSync(path);
    if (!(error instanceof LoopxError) || !existsSync(path)) throw error;
    const kept = hasCode(error, "plan_changed", "no_plan")
      ? `Your edit is kept. To apply it anyway: ${shellLine(["loopx", "plan", "--submit", path])}`
      : "Your edit is kept: edit the plan again to go on with it.";
    throw new LoopxError(error.kind, error.code, error.message, `${error.hint}\n${kept}`);
  }
}
