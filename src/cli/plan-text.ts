import type { GateAnswered } from "../control/gates/gates.js";
import { type PageRow, planPage } from "../control/plan/page.js";
import type { PlanView } from "../control/plan/view.js";
import { label, shortId } from "../kernel/state/todo.js";
import { lines, table } from "./output.js";
import { proseWidth, wrap } from "./wrap.js";

export function planText(plan: PlanView, flag = ""): string {
  // A command stays on its own lines, so that it can be copied.
  const row = ({ tone, lead, text }: PageRow): string =>
    tone === "command" ? lead + text : wrap(text, proseWidth(), lead + (/^ */.exec(text)?.[0] ?? ""));
  const page = planPage(plan).map(row).join("\n");
  if (!plan.gate_id) return page;
  const id = `${shortId(plan.gate_id)}${flag}`;
  const answers = [
    [`loopx gate approve ${id}`, "start the work, and allow these commands"],
    [`loopx plan --edit ${id}`, "change it in your editor"],
    [`loopx gate reject ${id} --note "…"`, "get another draft; with no note, drop it"],
  ];
  return lines(page, `\n${table(answers)}`);
}

export function planAnsweredText({ outcome, plan_todo_id }: GateAnswered): string | false {
  if (plan_todo_id === undefined) return false;
  if (outcome === "rejected" && plan_todo_id === null) return "The plan is dropped.";
  const next = plan_todo_id ? `${label(plan_todo_id)} is for the next draft.` : "Its todos can start.";
  return `${next} If the team is not running, run loopx up`;
}
