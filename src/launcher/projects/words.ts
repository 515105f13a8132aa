// How the command line and the dashboard both name what is in a row.

import { homedir } from "node:os";
import { isAboutTodo } from "../../control/gates/inbox.js";
import { PROJECT_GONE } from "../../control/project/other-projects.js";
import { describeMet } from "../../kernel/criteria.js";
import { label } from "../../kernel/state/todo.js";
import { oneLine } from "../../kernel/text.js";
import { isWithin } from "../../system/files.js";
import type { Need, Problem, ProjectRow } from "./rows.js";

export type RowState = "running" | "paused" | "interrupted" | "stopped" | "gone" | "unreadable";

export function projectName(folder: string): string {
  const home = homedir();
  return home !== "/" && isWithin(folder, home) ? `~${folder.slice(home.length)}` : folder;
}

export function stateOf({ counts, problem, interrupted, paused, running }: ProjectRow): RowState {
  if (!counts) return problem?.error_code === PROJECT_GONE ? "gone" : "unreadable";
  if (interrupted) return "interrupted";
  if (paused) return "paused";
  return running ? "running" : "stopped";
}

export function countsText({ counts, criteria }: ProjectRow): string {
  if (!counts) return "";
  const { open, claimed, blocked, work_done: done } = counts;
  return `${criteria ? `${describeMet(criteria)} · ` : ""}${open} open${claimed > 0 ? ` (${claimed} claimed)` : ""}${blocked > 0 ? ` · ${blocked} blocked` : ""} · ${done} done`;
}

/** A hint is written for someone in that project, and its command would act on another one from here. */
export function nextStep({ error_code, hint }: Problem): string {
  return error_code === PROJECT_GONE || !/\bloopx [a-z]/.test(hint) ? hint : `In that folder: ${hint}`;
}

export function needText({ kind, id, text }: Need): string {
  const isTodo = kind !== "interrupted" && isAboutTodo({ kind });
  return `${isTodo ? `${label(id)} ` : ""}${oneLine(text)}`;
}
