import { answerGate } from "../../control/gates/gates.js";
import { type PageRow, planPage } from "../../control/plan/page.js";
import { requestPlan } from "../../control/plan/request.js";
import { showPlan } from "../../control/plan/submit.js";
import type { PlanView } from "../../control/plan/view.js";
import { hasCode } from "../../kernel/errors.js";
import { label } from "../../kernel/state/todo.js";
import { editPlan } from "../../review/edit-plan.js";
import type { Dashboard } from "../dashboard.js";
import { type Form, newForm, noteForm } from "../dialog.js";
import type { Content } from "../state.js";
import { type Line, line, type Part, split, wrap } from "../text.js";
import { accent, bold, dim, warn } from "../theme.js";

const TONES: Record<PageRow["tone"], (...parts: Part[]) => Line> = {
  title: bold,
  heading: (...parts) => bold(accent(...parts)),
  entry: bold,
  plain: line,
  fact: dim,
  command: accent,
  warning: warn,
};

export async function open(dashboard: Dashboard, gateId: string): Promise<void> {
  const { session } = dashboard;
  const reload = async (): Promise<Content | undefined> => {
    try {
      return contentOf(await showPlan(session, gateId));
    } catch (error) {
      if (!hasCode(error, "no_plan")) throw error;
      // It has been answered, here or elsewhere.
      if (dashboard.state.page?.gateId === gateId) dashboard.set({ page: undefined, inbox: undefined });
      return undefined;
    }
  };
  const content = await reload();
  const title = `The plan at gate ${label(gateId)}`;
  if (content) dashboard.set({ page: { kind: "plan", title, gateId, reload, content, top: 0 } });
}

function contentOf(plan: PlanView): Content {
  const rows = planPage(plan);
  return (width) =>
    rows.flatMap(({ tone, lead, text }) => {
      const room = Math.max(2, width - lead.length);
      const wrapped = tone === "command" ? cut(accent(text), room) : wrap(TONES[tone](text), room);
      const first = tone === "warning" ? warn(lead) : dim(lead);
      return wrapped.map((row, index) => line(index === 0 ? first : " ".repeat(lead.length), row));
    });
}

/** Wrapping at words would swallow spaces, which count in a command. */
function cut(command: Line, width: number): Line[] {
  const rows: Line[] = [];
  for (let rest = command; rows.length === 0 || rest.length > 0; ) {
    const [row, more] = split(rest, width);
    rows.push(row);
    rest = more;
  }
  return rows;
}

export function ask(dashboard: Dashboard): Form {
  return newForm({
    title: "Plan from a sentence",
    text: "A lane writes criteria and todos for it. Nothing starts until you approve them.",
    verb: "plan it",
    fields: [{ name: "text", label: "›", value: "", hint: "such as: Export the report as CSV" }],
    submit: async ({ text }) => {
      const { todo_id, added, warnings } = await requestPlan(dashboard.session, { text });
      const said = added
        ? `Added ${label(todo_id)}. The plan opens once it is written.`
        : `${label(todo_id)} plans that.`;
      return [`${said}${startHint(dashboard)}`, ...warnings].join(" ");
    },
  });
}

export function approve(dashboard: Dashboard): Form {
  const gateId = dashboard.state.page?.gateId ?? "";
  const about = {
    title: "Approve the plan, and allow its commands",
    verb: "approve",
    hint: "optional; every todo gets it",
  };
  return noteForm(about, async (note) => {
    await answerGate(dashboard.session, gateId, { outcome: "approved", note });
    return `Approved the plan.${startHint(dashboard)}`;
  });
}

export function reject(dashboard: Dashboard): Form {
  return rejectionForm(dashboard, dashboard.state.page?.gateId ?? "");
}

export function rejectionForm(dashboard: Dashboard, gateId: string): Form {
  const about = {
    title: "Reject the plan",
    verb: "reject",
    hint: "what the next draft must change; empty drops the plan",
  };
  return noteForm(about, async (note) => {
    const { plan_todo_id } = await answerGate(dashboard.session, gateId, { outcome: "rejected", note });
    dashboard.set({ inbox: undefined });
    return plan_todo_id ? `${label(plan_todo_id)} is for the next draft.${startHint(dashboard)}` : "Dropped the plan.";
  });
}

export async function edit({ session, state, terminal }: Dashboard): Promise<string> {
  const { changed } = await editPlan(session, state.page?.gateId, terminal.lend);
  return changed ? "Saved the plan. It still waits for your answer." : "The plan is as it was.";
}

function startHint({ state }: Dashboard): string {
  return state.overview.running ? "" : " Start the team with s.";
}
