import type { Command } from "commander";
import { shortProof } from "../../control/views/findings.js";
import { describeFlag } from "../../kernel/state/findings.js";
import { label } from "../../kernel/state/todo.js";
import { headline, plural } from "../../kernel/text.js";
import { type Merged, mergeWork } from "../../review/merge/merge.js";
import { action } from "../action.js";
import { lines, section, table } from "../output.js";

const SHOWN = 30;
const FLAGS_SHOWN = 5;

export default function mergeCommand(command: Command): void {
  action(
    command.addHelpText("after", "\nPreview it with --dry-run."),
    async ({ session }) => mergeWork(await session()),
    mergedText,
  );
}

function mergedText(result: Merged): string {
  const { from, into, merged, commits, stat } = result;
  if (commits.length === 0) return `${into} has all of ${from} already.`;
  return lines(
    commits.length > SHOWN && `… and ${commits.length - SHOWN} earlier`,
    table(commits.slice(-SHOWN).map(({ commit, subject }) => [commit.slice(0, 7), subject])),
    `\n${stat}`,
    todosText(result),
    `\n${merged ? "Merged" : "Would merge"} ${plural(commits.length, "commit")} from ${from} into ${into}.`,
  );
}

function todosText({ todos, todo_count, flagged_count }: Merged): string | undefined {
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
