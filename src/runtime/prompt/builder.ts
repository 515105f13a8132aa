import { TRAITS } from "../../config/agent-traits.js";
import type { Lane, Team } from "../../config/team.js";
import { restoreHome } from "../../kernel/privacy.js";
import type { Policy, Todo } from "../../kernel/state/model.js";
import { checksFor } from "../../kernel/turn/checks.js";
import { guardOf } from "../../kernel/turn/guard.js";
import { historyParts } from "./history.js";
import { type Parts, part, type Sources } from "./parts.js";
import { teamParts } from "./team.js";
import { todoParts } from "./todo.js";

export async function builderParts(sources: Sources): Promise<Parts> {
  const { board, todo } = sources;
  const { lane, team } = sources.context;
  const { policy } = board.goal;
  const checks = checksFor(policy, todo).map(
    ({ command, mustFail }) => `- ${restoreHome(command, board.paths.home)}${mustFail ? "  (this must FAIL)" : ""}`,
  );
  return [
    ...(await todoParts(sources)),
    ...(await historyParts(sources)),
    ...(await teamParts(sources)),
    part(
      "What is checked after you report",
      checks.join("\n"),
      todo.repair &&
        !todo.reverts &&
        checks.length > 0 &&
        "This todo is a repair: they may be failing already, and it is done only once they pass.",
      todo.write_scopes.length > 0 && `Change only: ${todo.write_scopes.join(", ")}`,
      policy.protect.length > 0 && `Never change: ${policy.protect.join(", ")}`,
    ),
    part("The rules for checks", ...rulesForChecks(policy, team, lane, todo, checks.length > 0)),
    part("How to report", howToReport(lane, team, todo, checks.length > 0)),
  ];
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
    `Do not skip, delete or loosen a check to make it pass, and do not special-case a test's input. ${testsAskedOf(todo)}`.trim(),
    isGuarded &&
      `The old checks are run on your code too. Work that weakens them, or that holds a secret or a file over 5 MB, ${then}. They count as weakened if they fail on your code while your edited tests also pass on the old code. If the todo does call for that, as when it removes a feature, parameter or alias, or corrects a wrong test, add --changes-checks "why" to your report.`,
    'If the todo cannot be done honestly, saying so is a good ending: loopx gate add "This cannot be done honestly: why"',
  ];
}

/** A revert or a merge brings no behaviour of its own, and a workflow's step says itself what to do with tests. */
function testsAskedOf({ reverts, merge, origin, expect_fail }: Todo): string {
  if (expect_fail !== undefined)
    return "The check that must fail has to fail for the reason that the todo gives. Do not fix that cause.";
  if (reverts || merge || origin) return "";
  return "Where the todo changes behaviour, add a test that fails without your change, and update the old tests to expect the new behaviour.";
}

function howToReport(lane: Lane, team: Team, todo: Todo, hasChecks: boolean): string {
  const git = lane.workspace === "worktree" ? " Do not commit, push or switch branches: loopx commits your edits." : "";
  const byExit = TRAITS[lane.agent].custom ? " Exiting with code 0 also reports it done." : "";
  const first = hasChecks ? "Run the checks yourself" : "No check is set, so try your work yourself";
  const roles = [...new Set(team.lanes.filter(({ agent }) => TRAITS[agent].prompted).map(({ role }) => role))];
  const recurs = todo.cadence_seconds
    ? "\nThis todo recurs. Deal with what you find now; if there is nothing, --no-change is the usual ending."
    : "";
  return `Work in the current folder.${git} ${first}, then run exactly one of these.${byExit}
  loopx todo complete --evidence "what you did, and how you checked it"
  loopx todo complete --no-change "why nothing had to change"
  loopx todo update --evidence "what is done, and what is left"    (partial work${hasChecks ? " that passes the checks" : ""}; the todo stays open)
  loopx gate add "the question" --detail "what you found, and the choices"    (when only a person can decide; then stop)${recurs}
Add --caveat "…" to your report for each thing that you did not do, could not check, or assumed.
To hand on further work, first run: loopx todo add "what to do" --detail "where, and how to tell that it works"${roles.length > 1 ? ` [--for-role ${roles.slice(0, 10).join("|")}]` : ""}`;
}
