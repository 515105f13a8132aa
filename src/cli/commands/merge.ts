import type { Command } from "commander";
import { describeUnmet } from "../../control/criteria/words.js";
import { shortProof } from "../../control/views/findings.js";
import { describeMet } from "../../kernel/criteria.js";
import { describeFlag } from "../../kernel/state/findings.js";
import { label } from "../../kernel/state/todo.js";
import { headline, listOf, plural } from "../../kernel/text.js";
import { mergeWork } from "../../review/merge/merge.js";
import type { MergeResult } from "../../review/types.js";
import { action, repeated } from "../action.js";
import { lines, notes, progressScreen, section, table } from "../output.js";

const SHOWN = 30;
const FLAGS_SHOWN = 5;

interface Options {
  squash?: boolean;
  only?: string[];
  again?: boolean;
  message?: string;
}

export default function mergeCommand(command: Command): void {
  action<Options, MergeResult>(
    command
      .option("--squash", "as one commit")
      .option("--only <ids>", "these todos alone, as 3,4, validated on your branch first; repeats", repeated)
      .option("--again", "also the done work that you have taken off a branch with a reset or a rebase")
      .option("-m, --message <text>", "for the merge or squash commit")
      .addHelpText("after", "\nPreview it with --dry-run."),
    async ({ session, options: { squash, only, again, message }, format, interrupted }) => {
      const watching = { signal: interrupted(), screen: progressScreen(format) };
      return mergeWork(await session(), { squash, only, again, message, ...watching });
    },
    mergedText,
  );
}

function mergedText(result: MergeResult): string {
  const { from, into, merged, squashed, validated, commits, stat, unreviewed, warnings, left_out } = result;
  if (commits.length === 0)
    return lines(
      left_out.length > 0 ? `${from} has nothing new for ${into}.` : `${into} has all of ${from} already.`,
      notes(warnings),
    );
  const how = `${squashed ? ", as one commit" : ""}${validated ? ", validated as a whole" : ""}`;
  return lines(
    commits.length > SHOWN && `… and ${commits.length - SHOWN} earlier`,
    table(commits.slice(-SHOWN).map(({ commit, subject }) => [commit.slice(0, 7), subject])),
    `\n${stat}`,
    todosText(result),
    unreviewed.length > 0 && `\nFlagged and not reviewed: ${listOf(unreviewed.map(label), SHOWN)}`,
    criteriaText(result),
    warnings.length > 0 && `\n${notes(warnings)}`,
    `\n${merged ? "Merged" : "Would merge"} ${plural(commits.length, "commit")} from ${from} into ${into}${how}.`,
  );
}

function todosText({ todos, todo_count, flagged_count }: MergeResult): string | undefined {
  const rows = todos
    .slice(0, SHOWN)
    .flatMap(({ todo_id, text, flags, ...findings }) => [
      [label(todo_id), shortProof(findings) ?? "proof pending", text],
      ...flags.slice(0, FLAGS_SHOWN).map((flag) => ["", "", `! ${headline(describeFlag(flag), 200)}`]),
      ...(flags.length > FLAGS_SHOWN ? [["", "", `! and ${flags.length - FLAGS_SHOWN} more`]] : []),
    ]);
  return section(
    `${plural(todo_count, "todo")}, ${flagged_count || "none"} flagged`,
    lines(table(rows), todo_count > SHOWN && `… and ${todo_count - SHOWN} more; loopx todo list has them all.`),
  );
}

function criteriaText({ criteria }: MergeResult): string | null {
  const unmet = criteria && describeUnmet(criteria.items);
  return criteria && `\nCriteria: ${describeMet(criteria)}.${unmet ? ` Not met: ${unmet}` : ""}`;
}
