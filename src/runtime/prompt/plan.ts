// The planner's prompt. It is written for a model that knows nothing else of loopx.

import type { Team } from "../../config/team.js";
import type { Board } from "../../control/board.js";
import { approvedCriteria } from "../../control/criteria/records.js";
import { allowedRedOutput } from "../../control/landing/red-tip.js";
import { plannedLanes } from "../../control/plan/takers.js";
import { criterionLabel, stateOf } from "../../kernel/criteria.js";
import { needsApproval } from "../../kernel/plan.js";
import { restoreHome } from "../../kernel/privacy.js";
import type { Worker } from "../../kernel/routing.js";
import type { Todo } from "../../kernel/state/model.js";
import { outcomeOf } from "../../kernel/state/outcome.js";
import { label } from "../../kernel/state/todo.js";
import { fenced, headline, LIMITS, listOf, plural } from "../../kernel/text.js";
import { groupBy } from "../../system/group-by.js";
import { type Parts, part, type Sources } from "./parts.js";
import { todoParts } from "./todo.js";

const TODOS_SHOWN = 25;

const GOOD_CRITERIA = `A criterion is something that a user could see to be true once the work is done, such as "export --csv prints a header and one row for each order". It is not a step or a detail of the code. Write a few, which together cover all that was asked, with its error cases, and no more. When the todos are done, each is judged on the finished product, and what fails becomes more work.
Give a criterion a command wherever one can decide it. The command:
- exits 0 when the criterion is met, and fails today. A test suite that passes today shows nothing. Try each if you can: loopx runs it only after your turn.
- uses the product as a user would, and does not only look for a file or a name in the code.
- is run by sh from the project's folder, in a clean checkout after setup, with no person and no input. It must end by itself, and may not need a file that git ignores. It may write files there and in $TMPDIR, and should not need the network. A server that it starts must listen on $PORT, and be stopped again.
- cannot be changed by any agent later. So rely only on names and output that your todos spell out, and if you can, run it to see that it fails for the right reason.
Give no command where only trying the product can tell, as with wording or layout. A fresh agent then judges it, and sees only the criterion's text and the objective, so say in the text what to try and what must be seen.`;

const GOOD_TODOS = `A todo is one small change, with its tests, that passes the checks by itself. Its builder starts fresh, and has not read what you have. So name in its detail the files, the behaviour, the names that other todos rely on, and how to tell that it works. Add no todo only to test, review or accept the work.
Todos run side by side unless one comes after another, so order only those that need another's work.
A write scope is a file, folder or glob that a todo may change, from the project's folder. Work that changes any other file fails, so include its tests, docs and lock files. Todos whose scopes overlap take turns. If you cannot tell, give none.`;

export const PLAN_REMINDER = `You did not report, so the plan does not count yet. See your draft with loopx plan --show, finish it, then run exactly one of:
  loopx todo complete --evidence "the plan in a sentence or two"
  loopx gate add "the question that a person must answer"`;

export async function planParts(sources: Sources): Promise<Parts> {
  const { board, todo, context } = sources;
  const isAsked = todo.plan !== undefined;
  const next = needsApproval(todo) ? "A person reads and approves your plan, then other" : "Other";
  return [
    ...(await todoParts(sources)),
    part(
      "What planning is",
      `You write the plan, and do none of the work. Read the project in the current folder, but change no file: your edits are not kept. ${next} agents do its todos.`,
    ),
    ...historyOf(todo),
    ...(await boardParts(board, todo)),
    part("The team", ...(await teamLines(board, context.team))),
    await redPart(sources),
    part("Criteria", isAsked && GOOD_CRITERIA),
    part("Todos", GOOD_TODOS, isAsked && "Every criterion must be served by at least one todo."),
    part("How to write the plan", ...howToWrite(isAsked, Boolean(context.lane.mcp))),
    part("How to report", howToReport(isAsked)),
  ];
}

async function redPart({ board, context }: Sources): Promise<string | undefined> {
  const [{ validate }, head] = [board.goal.policy, await context.workspace.worktree?.head()];
  const output = validate && head ? await allowedRedOutput(board, head, validate) : undefined;
  if (output === undefined) return undefined;
  return part(
    "The checks fail today",
    "Nothing can land until they pass. So your first todo must make all of them pass, and every other must come after it.",
    fenced(output),
  );
}

function historyOf({ plan, notes, last_holder, last_failure }: Todo): Parts {
  const { note, draft, earlier = [] } = plan?.rejected ?? {};
  const said = [...earlier, ...notes.map(({ text }) => text)];
  return [
    part(
      "A person rejected the last draft",
      note && `They said: ${note}`,
      draft &&
        `That draft is gone from the board, so hand in a whole new one. Act on what they said, and keep the rest, which may hold their own edits:\n${fenced(draft)}`,
    ),
    part("What else was said about this plan", said.map((text) => `- ${text}`).join("\n")),
    part(
      "An earlier turn did not finish this plan",
      last_holder && "Whatever it had drafted is gone. You start from an empty draft.",
      last_failure && `It last failed with: ${last_failure.reason}`,
    ),
  ];
}

async function boardParts(board: Board, planning: Todo): Promise<Parts> {
  const isWork = ({ id, kind, draft }: Todo): boolean =>
    id !== planning.id && (kind === "task" || kind === "monitor") && draft === undefined;
  const latest = async (columns: TodoColumns): Promise<Todo[]> =>
    (await board.todos({ columns, withoutFolded: true, order: "recent", limit: TODOS_SHOWN + 1 }))
      .filter(isWork)
      .sort((a, b) => a.seq - b.seq);
  const list = (todos: Todo[], more: (todo: Todo) => string | undefined): string =>
    [
      ...todos.slice(-TODOS_SHOWN).map((todo) => {
        const rest = more(todo);
        return `- ${label(todo.id)} ${headline(todo.text, 200)}${rest ? `\n  ${headline(rest, 500)}` : ""}`;
      }),
      ...(todos.length > TODOS_SHOWN ? ["There are more: loopx todo list"] : []),
    ].join("\n");
  const criteria = (await approvedCriteria(board)).map(
    (criterion) => `- ${criterionLabel(criterion.id)} (${stateOf(criterion)}) ${headline(criterion.text, 500)}`,
  );
  const unfinished = await latest(["ready", "claimed", "waiting", "blocked", "deferred"]);
  return [
    part(
      "The goal's approved criteria",
      criteria.join("\n"),
      criteria.length > 0 && "Only a person can change these. Do not repeat them; a todo may serve them.",
    ),
    part("What has been done", list(await latest(["done"]), describeDone)),
    part("What was cancelled, so do not plan it again", list(await latest(["cancelled"]), describeCancelled)),
    part(
      "Unfinished todos on the board",
      list(unfinished, describeUnfinished),
      unfinished.length > 0 &&
        "Their work is not in the files yet. Do not plan it again; your todos may come after them.",
    ),
  ];
}

type TodoColumns = Parameters<Board["todos"]>[0]["columns"];

function describeDone(todo: Todo): string {
  const outcome = outcomeOf(todo);
  const { commit, branch } = todo.result ?? {};
  if (outcome === "reverted") return "A person took this work back.";
  const landed = outcome === "landed" && commit ? `Landed as ${commit.slice(0, 7)}. ` : "";
  return `${branch ? `It is on ${branch}, and may not be in your files. ` : landed}${todo.evidence ?? ""}`;
}

function describeCancelled({ reverted, superseded_by, notes }: Todo): string | undefined {
  if (superseded_by) return `${label(superseded_by)} took its place.`;
  return reverted ? "It landed, and a person took it back." : notes.at(-1)?.text;
}

function describeUnfinished({ status, claim, write_scopes }: Todo): string {
  const scopes = write_scopes.length > 0 ? `; writes ${listOf(write_scopes)}` : "";
  return `${claim ? `${claim.agent} is at work on it` : status}${scopes}`;
}

async function teamLines(board: Board, team: Team): Promise<(string | false)[]> {
  const { validate, review, protect } = board.goal.policy;
  const workers = await plannedLanes(board, team);
  const describe = ([role, lanes]: [string, Worker[]]): string => {
    const whose = lanes.every(({ only_role }) => only_role)
      ? "only todos for this role"
      : "todos for this role or none";
    const how = lanes.every(({ takes }) => takes === "shell") ? '; it has no model, so each needs a "run" command' : "";
    return `- ${role}: ${plural(lanes.length, "lane")}; takes ${whose}${how}`;
  };
  const hasGeneral = workers.some(({ only_role, takes }) => !only_role && takes !== "shell");
  return [
    `These are the only roles. ${hasGeneral ? "Give a todo no role unless it needs one." : "Every todo needs one."}\n${[...groupBy(workers, ({ role }) => role)].map(describe).join("\n")}`,
    [
      validate && `Each todo's work must pass this before it lands: ${restoreHome(validate, board.paths.home)}`,
      team.setup && `A clean checkout is set up with: ${team.setup}`,
      review && `The role ${review} reviews every change.`,
      protect.length > 0 && `No todo may change: ${protect.join(", ")}`,
    ]
      .filter(Boolean)
      .join("\n"),
  ];
}

function howToWrite(withCriteria: boolean, throughMcp: boolean): string[] {
  const serves = (text: string): string => (withCriteria ? text : "");
  const plan = `{${serves('"criteria": [{"id": "a", "text": "what must be true", "check": "the command"}], ')}"todos": [{"id": "first", "text": "what to do", "detail": "where and how", "write_scopes": ["src/x.js", "test/x.test.js"]${serves(', "criteria": ["a"]')}}, {"id": "second", "text": "…", "detail": "…", "after": ["first"]${serves(', "criteria": ["a"]')}}]}`;
  const whole = `Hand in the whole plan, of at most ${LIMITS.staged_todos} todos, at once. It replaces your draft`;
  const ids = `The ids are your own names; a todo that is on the board already is "#14". A todo may also have "for_role".`;
  if (throughMcp) return [`${whole}. Call the tool plan_submit with:\n  ${plan}\n${ids}`];
  return [
    `${whole}:
  loopx plan --submit '${plan}'
Keep it on one line, in single quotes, and write a ' inside it as \\u0027. If you can write a file, put the JSON in one under $TMPDIR, and give its path instead. ${ids}`,
    `Or build and change the draft step by step. Each command prints the id of what it adds:
${serves("  loopx criterion add \"what must be true\" [--check 'the command']\n")}  loopx todo add "what to do" --detail "where and how" [--after 3,4] [--write-scope GLOB]…${serves(" --criterion C1,C2")} [--for-role ROLE]
  loopx todo update ID …    (the same flags, and --text; a list replaces the old one)
  loopx todo cancel ID${serves("\n  loopx criterion edit ID [--text …] [--check …]\n  loopx criterion remove ID")}
  loopx plan --show    (your draft so far)`,
  ];
}

function howToReport(isAsked: boolean): string {
  return `Run exactly one of these. If it is refused, fix what it names and run it again.
  loopx todo complete --evidence "the plan in a sentence or two"    (add --caveat "…" for each thing that you assumed)
  loopx todo complete --no-change "why ${isAsked ? "nothing has to be done" : "nothing is left to do"}"
  loopx gate add "the question"    (then stop)
Ask only if the request can be read in ways that lead to different work, and ask before you draft: a question drops your draft, and the next turn gets the answer.`;
}
