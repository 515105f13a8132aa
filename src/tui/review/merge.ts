import { describeUnmet } from "../../control/criteria/words.js";
import { flagSummary } from "../../control/views/findings.js";
import { LoopxError } from "../../kernel/errors.js";
import { label } from "../../kernel/state/todo.js";
import { headline, listOf, plural } from "../../kernel/text.js";
import { gatheredComments } from "../../review/comments.js";
import { type ReviewedTodo, reviewWork } from "../../review/list.js";
import { type MergeInput, mergeWork } from "../../review/merge/merge.js";
import type { Dashboard } from "../dashboard.js";
import { type Checklist, type Form, type MenuItem, newForm, type Outcome } from "../dialog.js";
import { withTerminalIfAsked } from "./asking.js";
import { failureDialog, shortened } from "./failure.js";
import { requireNoJob, startJob } from "./job.js";

const [COMMITS, SQUASHED] = ["a commit for each", "one commit"];
const FIELD_ROWS = 3;

export async function merge(dashboard: Dashboard): Promise<Outcome> {
  requireNoJob(dashboard);
  const { todos, removed, into } = await reviewWork(dashboard.session);
  const reviewed = todos.filter((todo) => todo.reviewed).map(({ todo_id }) => todo_id);
  const ask = (input: MergeInput) => () => confirm(dashboard, input);
  // With nothing to choose from, the merge itself says how things stand.
  if (todos.length + removed.length === 0) return confirm(dashboard, {});
  const whyNot = todos.length === 0 ? `${into} has all that has landed.` : undefined;
  const items: MenuItem[] = [
    { key: "a", label: "All", note: plural(todos.length, "todo"), whyNot, run: ask({}) },
    { key: "s", label: "All, squashed", note: "as one commit", whyNot, run: ask({ squash: true }) },
    {
      key: "r",
      label: "Only what is reviewed",
      note: `${reviewed.length} of ${todos.length}`,
      whyNot: whyNot ?? (reviewed.length === 0 ? "Nothing is marked as reviewed." : undefined),
      run: ask(reviewed.length < todos.length ? { only: reviewed } : {}),
    },
    { key: "t", label: "Only what I tick", whyNot, run: () => choose(dashboard, todos) },
  ];
  if (removed.length > 0) {
    const note = listOf(removed.map(({ todo_id }) => label(todo_id)));
    items.push({ key: "b", label: "All, and what I removed", note, run: ask({ again: true }) });
  }
  return { kind: "menu", title: `Merge into ${into}`, items, index: 0 };
}

function choose(dashboard: Dashboard, todos: ReviewedTodo[]): Checklist {
  return {
    kind: "checklist",
    title: "Todos to merge",
    verb: "go on",
    index: 0,
    seen: [],
    items: todos.map(({ todo_id, text, flags, reviewed, reverted }) => ({
      label: `${reverted ? "Revert of " : ""}${label(todo_id)} ${headline(text, 80)}`,
      note: reviewed ? "reviewed" : "",
      warning: flagSummary(flags),
      ticked: reviewed,
    })),
    submit: (ticked) => {
      const only = todos.filter((_, index) => ticked.includes(index)).map(({ todo_id }) => todo_id);
      return confirm(dashboard, only.length < todos.length ? { only } : {});
    },
  };
}

async function confirm(dashboard: Dashboard, input: MergeInput): Promise<Outcome> {
  const { session } = dashboard;
  const plan = await mergeWork(session.with({ dryRun: true }), input).catch((error) =>
    failureDialog("This cannot be merged", error, dashboard.state.size),
  );
  if ("kind" in plan) return plan;
  const { from, into, todos, todo_count, unreviewed, commits, warnings } = plan;
  if (commits.length === 0) return [`${into} has all of ${from} already.`, ...warnings].join(" ");
  const comments = await gatheredComments(session);
  const commented = todos.filter(({ todo_id }) => comments.has(todo_id)).map(({ todo_id }) => label(todo_id));
  const flagged = unreviewed.map(
    (id) => `${label(id)} ${headline(todos.find(({ todo_id }) => todo_id === id)?.text ?? "", 40)}`,
  );
  const unmet = describeUnmet(plan.criteria?.items ?? []);
  const what = todo_count > 0 ? plural(todo_count, "todo") : plural(commits.length, "commit");
  return mergeForm(dashboard, input, {
    into,
    title: `Merge ${what} into ${into}?`,
    text: [
      unmet && `▲ Criteria not met: ${unmet}.`,
      flagged.length > 0 && `▲ Flagged and not reviewed: ${listOf(flagged)}.`,
      commented.length > 0 && `▲ Comments on ${listOf(commented)} are not sent yet.`,
      ...warnings.map((warning) => `▲ ${warning}`),
      input.only ? "This part is validated by itself first." : `It takes all of ${from}.`,
      plan.stat.split("\n").at(-1)?.trim(),
    ]
      .filter(Boolean)
      .join("\n"),
  });
}

/** If a hook refuses, it opens again as it was sent, so that the same merge can be tried with another message. */
function mergeForm(
  dashboard: Dashboard,
  input: MergeInput,
  about: { title: string; text: string; into: string },
): Form {
  const { title, text, into } = about;
  const run = async (chosen: MergeInput, signal: AbortSignal): Promise<Outcome> => {
    try {
      const aroundGit: MergeInput["aroundGit"] = (step) => withTerminalIfAsked(dashboard, step);
      const done = await mergeWork(dashboard.session, { ...chosen, signal, aroundGit });
      return done.merged
        ? `Merged ${plural(done.todo_count, "todo")} into ${done.into}.`
        : `${into} has all of ${done.from} already.`;
    } catch (error) {
      if (!(error instanceof LoopxError) || error.code !== "hook_refused") throw error;
      const { size } = dashboard.state;
      const said = shortened(error.message, { ...size, rows: size.rows - FIELD_ROWS });
      const advice = error.hint.replace(/ [^.]*--message.*/, " Write a message that it accepts.");
      return mergeForm(dashboard, chosen, { ...about, text: `▲ ${said}\n${advice}` });
    }
  };
  return newForm({
    title,
    text,
    verb: "merge",
    fields: [
      {
        name: "message",
        label: "Message",
        value: input.message ?? "",
        hint: "optional, for the merge or squash commit",
      },
      { name: "as", label: "As", value: input.squash ? SQUASHED : COMMITS, choices: [COMMITS, SQUASHED] },
    ],
    submit: ({ as, message }) => {
      const chosen = { ...input, squash: as === SQUASHED, message: message.trim() || undefined };
      startJob(dashboard, `Merging into ${into}`, (signal) => run(chosen, signal));
    },
  });
}
