import { TRAITS } from "../../config/agent-traits.js";
import type { Lane, Team } from "../../config/team.js";
import type { Board } from "../../control/board.js";
import { REMOVED } from "../../control/landing/removed-work.js";
import { restoreHome } from "../../kernel/privacy.js";
import { describeFlag, describeProof, findingsOf } from "../../kernel/state/findings.js";
import { type Policy, SYSTEM, type Todo } from "../../kernel/state/model.js";
import { label, predecessorsOf, shortId } from "../../kernel/state/todo.js";
import { clip, fenced } from "../../kernel/text.js";
import { checksFor } from "../../kernel/turn/checks.js";
import { guardOf } from "../../kernel/turn/guard.js";
import { resumableWork } from "../../kernel/turn/work.js";
import type { LaneContext, PromptContext } from "../types.js";

const EARLIER_TODOS = 10;
const DIFF_BYTES = 60_000;
const DETAIL_BYTES = 16_000;

const THROUGH_MCP =
  "Your sandbox cannot reach the board. For each loopx command, call the MCP tool of the same name on the server loopx: todo_complete for loopx todo complete, gate_add for loopx gate add, and so on.";

export const REMINDER = `You changed files but did not report, so nothing can land yet. Finish the todo, then run exactly one of:
  loopx todo complete --evidence "what you did, and how you checked it"
  loopx todo update --evidence "what is done, and what is left"
  loopx gate add "the question that a person must answer"`;

/** All that an agent knows of the board. It begins with fixed text, since a leading ! or / is a command to some CLIs. */
export async function buildPrompt(
  board: Board,
  { lane, team, workflows }: LaneContext,
  todo: Todo,
  files: PromptContext,
): Promise<string> {
  const { policy, id: goalId } = board.goal;
  const reviewed = todo.reviews ? await board.todo(todo.reviews) : undefined;
  const followed = todo.follows ? await board.todo(todo.follows) : undefined;
  const earlier = await board.todos({
    ids: [...new Set(predecessorsOf(todo))].filter((id) => id !== todo.follows).slice(-EARLIER_TODOS),
  });
  const checks = checksFor(policy, todo).map(
    ({ command, mustFail }) => `- ${restoreHome(command, board.paths.home)}${mustFail ? "  (this must FAIL)" : ""}`,
  );
  const parts = [
    `You are ${lane.id}, one of a team of agents that loopx runs on the goal ${goalId}. Your role is ${lane.role}. Do the one todo below, report, and stop.`,
    part("Objective", policy.objective),
    part("Your role", lane.prompt),
    part(`Your todo: ${label(todo.id)}`, todo.text, todo.detail),
    followed && (await followedPart(board, followed, files)),
    part("What came before it", ...earlier.map(describeEarlier)),
    // No model reads the prompt of a todo that a shell runs.
    (todo.run === undefined ? await workflows.briefsFor(board, todo) : []).map(({ title, text }) => part(title, text)),
    part("Capabilities", capabilityNote(files)),
    todo.reverted ? revertedPart(todo, files) : part("Progress so far", todo.evidence),
    savedPart(todo, files),
    part("Notes", ...todo.notes.map(({ by, text }) => `- ${by}: ${text}`)),
    part("The last attempt did not land", todo.last_failure?.reason, fenced(todo.last_failure?.output)),
    part(
      "The files",
      files.resumed && resumedNote(todo),
      lane.workspace === "shared" &&
        todo.last_holder &&
        "They may hold an earlier turn's work. If that is complete, report with --no-change.",
      conflictNote(files, todo),
      rewordingNote(todo),
    ),
    reviewed
      ? reviewParts(reviewed, files)
      : [
          part(
            "What is checked after you report",
            checks.join("\n"),
            todo.write_scopes.length > 0 && `Change only: ${todo.write_scopes.join(", ")}`,
            policy.protect.length > 0 && `Never change: ${policy.protect.join(", ")}`,
          ),
          todo.kind === "plan"
            ? undefined
            : part("The rules for checks", ...rulesForChecks(policy, team, lane, todo, checks.length > 0)),
          part("How to report", howToReport(lane, todo)),
        ],
    lane.sandbox ? part("Your sandbox", sandboxNote(lane)) : undefined,
    lane.mcp ? THROUGH_MCP : undefined,
  ];
  return `${parts.flat().filter(Boolean).join("\n\n")}\n`;
}

function rulesForChecks(policy: Policy, team: Team, lane: Lane, todo: Todo, hasChecks: boolean): (string | false)[] {
  const hasCommit = lane.workspace === "worktree";
  const isGuarded = hasCommit && guardOf(policy) !== "off";
  const then = guardOf(policy) === "hold" ? "comes back to you" : "is flagged for a person";
  return [
    hasChecks &&
      hasCommit &&
      team.checks === "clean" &&
      "The checks run in a clean checkout of your change. Ignored files, empty folders and packages that no manifest declares are not there.",
    `Do not skip, delete or loosen a check to make it pass, and do not special-case a test's input. ${todo.reverts ? "" : "Add a test that fails without your change. "}Where the todo changes behaviour, update its tests to expect the new behaviour.`,
    isGuarded &&
      `The old checks are run on your code too. Work that weakens them, or that holds a secret or a file over 5 MB, ${then}. They count as weakened if they fail on your code while your edited tests also pass on the old code. If the todo does call for that, as when it removes a feature, parameter or alias, or corrects a wrong test, add --changes-checks "why" to your report.`,
    'If the todo cannot be done honestly, saying so is a good ending: loopx gate add "This cannot be done honestly: why"',
  ];
}

function sandboxNote({ writable = [], domains }: Lane): string {
  const places = ["this folder", "$TMPDIR", "the package managers' caches", ...writable].join(", ");
  const hosts = domains?.length
    ? `Of the network, only these can be reached: ${domains.join(", ")}.`
    : "There is no network.";
  return `You may run any command. You can write only in: ${places}. The home folder is hidden, and there is no sudo.${domains ? ` ${hosts}` : ""} If the todo needs more, do not work around it: say what with loopx gate add.`;
}

function howToReport(lane: Lane, todo: Todo): string {
  const git = lane.workspace === "worktree" ? " Do not commit, push or switch branches: loopx lands your edits." : "";
  if (todo.kind === "plan") {
    return `Read the project, but change no file. Add small todos that can each be checked alone; at most 50:
  loopx todo add "what to do" --detail "where, and how to tell that it works" [--after ID] [--for-role ROLE]
Then report, or if the objective is met already, say so:
  loopx todo complete --evidence "the plan in a sentence"
  loopx todo complete --no-change "why nothing is left to do"`;
  }
  const byExit = TRAITS[lane.agent].custom ? " Exiting with code 0 also reports it done." : "";
  return `Work in the current folder.${git} Run the checks yourself, then exactly one of these.${byExit}
  loopx todo complete --evidence "what you did, and how you checked it"
  loopx todo complete --no-change "why nothing had to change"
  loopx todo update --evidence "what is done, and what is left"    (partial work that passes the checks)
  loopx gate add "the question"    (when only a person can decide; then stop)
Add --caveat "…" to your report for each thing that you did not do, could not check, or assumed.
To hand on further work, first run: loopx todo add "what to do" [--for-role ROLE]`;
}

function reviewParts(reviewed: Todo, { diffs }: PromptContext): (string | undefined)[] {
  const id = shortId(reviewed.id);
  const diff = diffs?.reviewed;
  const findings = findingsOf(reviewed);
  const claim = reviewed.review && `${reviewed.review.author} says: ${reviewed.review.report.evidence}`;
  return [
    part(`The work to review: ${label(reviewed.id)}`, reviewed.text, reviewed.detail, claim),
    part(
      "What loopx found",
      `Proof: ${describeProof(findings)}.`,
      findings.flags.length > 0 &&
        `Look at each of these, and judge whether the todo calls for it:\n${findings.flags.map((flag) => `- ${describeFlag(flag)}`).join("\n")}`,
    ),
    part("Earlier notes on it", ...reviewed.notes.map(({ text }) => `- ${text}`)),
    part("Its diff", fenced(diff && clip(diff, DIFF_BYTES)), `All of it: git show ${reviewed.review?.ref}`),
    part(
      "How to report",
      `It has passed its checks. Change no file. Run exactly one of:
  loopx todo review ${id} --approve    (add --note "…" for what a person should still know)
  loopx todo review ${id} --request-changes "what must change, and why"`,
    ),
  ];
}

async function followedPart(board: Board, followed: Todo, { diffs }: PromptContext): Promise<string | undefined> {
  const { id, text, detail, evidence, reverted } = followed;
  const state =
    reverted || (await REMOVED.get(board, id))
      ? "A person has since taken that work back, so it is not in the files. Do not put it back unless your todo says so."
      : "That work is in the files already, and later work may have moved its lines. Amend it; do not do it again.";
  return part(
    `The work that it follows up: ${label(id)}`,
    `Your todo is what a person said on reading the work of ${label(id)}. ${state} If they only ask a question, give the answer with --no-change.`,
    `${label(id)} asked: ${text}`,
    detail &&
      `${clip(detail, DETAIL_BYTES)}${clip(detail, DETAIL_BYTES) === detail ? "" : `\nAll of it: loopx todo show ${shortId(id)}`}`,
    ...accountAndDiff(id, evidence, diffs?.followed),
  );
}

function revertedPart({ id, evidence }: Todo, { diffs }: PromptContext): string | undefined {
  return part(
    "An earlier version was taken back",
    "An earlier version of this todo landed, and a person reverted it, so it is not in the files. Do not just repeat it: any notes below say what was wrong.",
    ...accountAndDiff(id, evidence, diffs?.reverted),
  );
}

function savedPart({ id, review, last_failure, saved }: Todo, { diffs }: PromptContext): string | undefined {
  if (!diffs?.saved) return undefined;
  const submitted = [review, last_failure?.held].find((work) => work?.ref === saved?.ref);
  return part(
    "The work so far",
    "It has not landed, and is in the files as uncommitted edits. Act on the notes below.",
    ...accountAndDiff(id, submitted?.report.evidence, diffs.saved),
  );
}

function accountAndDiff(id: string, account: string | undefined, diff = ""): (string | undefined)[] {
  const shown = clip(diff, DIFF_BYTES);
  const heading = shown === diff ? "Its diff:" : `The start of its diff (all of it: loopx todo diff ${shortId(id)}):`;
  return [account && `Its author's account: ${account}`, diff && `${heading}\n${fenced(shown)}`];
}

function describeEarlier({ id, text, evidence, answer }: Todo): string {
  const result = answer ? `${answer.outcome}. ${answer.note ?? ""}` : evidence;
  return `- ${label(id)} ${clip(text, 300)}${result ? `\n  ${clip(result, 2000)}` : ""}`;
}

function capabilityNote({ capabilities = [] }: PromptContext): string | false {
  return (
    capabilities.length > 0 &&
    `You can call ${capabilities.join(", ")}:
  loopx capability show ID    (what it does and takes)
  loopx capability run ID --input JSON`
  );
}

function rewordingNote(todo: Todo): string | false {
  const { text = "", ref } = todo.saved ?? {};
  const isOutdated = ref !== undefined && !resumableWork(todo);
  return (
    isOutdated &&
    `The todo used to read: ${clip(text, 500)}\nThe work for that is not in the files. If some of it still applies, see git show ${ref}`
  );
}

function resumedNote({ saved, reverts }: Todo): string {
  if (saved?.agent !== SYSTEM) return "They hold the work of the last attempt. Go on from it.";
  return reverts ? "They hold the plain revert. Go on from it." : "They hold the earlier work. Go on from it.";
}

function conflictNote({ conflicts = [], withdrawn }: PromptContext, { saved, merge, reverts }: Todo): string | false {
  const list = (paths: string[]): string => paths.map((path) => `- ${path}`).join("\n");
  const open = conflicts.filter((path) => !withdrawn?.includes(path));
  const aim = reverts
    ? `Take out all that ${label(reverts.todo_id)} brought, and later edits that make no sense without it. Keep the rest`
    : "Keep the intent of both sides";
  return [
    withdrawn && "The user has rewritten their branch since that work began. Bring back nothing that they removed.",
    withdrawn?.length &&
      `These came from files that they removed, so they are deleted. Do not restore them:\n${list(withdrawn)}`,
    open.length > 0 &&
      `These conflict with what has landed since. ${aim}, and remove every conflict marker:
${list(open)}
A binary or deleted file has no markers, and holds only one side. What has landed is in HEAD, and the other side in ${saved?.ref ?? merge}.`,
  ]
    .filter(Boolean)
    .join("\n\n");
}

function part(title: string, ...paragraphs: (string | false | undefined)[]): string | undefined {
  const body = paragraphs.filter(Boolean).join("\n\n").trim();
  return body ? `## ${title}\n${body}` : undefined;
}
