import { join } from "node:path";
import type { Board } from "../../control/board.js";
import { heldBy } from "../../control/claims/claims.js";
import { type WrittenBack, writeBack } from "../../control/completion/write-back.js";
import type { Session } from "../../control/session.js";
import { whyWaiting } from "../../control/views/todo.js";
import type { Column, Todo } from "../../kernel/state/model.js";
import { finishedCounts } from "../../kernel/state/outcome.js";
import { label } from "../../kernel/state/todo.js";
import { markdownText } from "../../kernel/text.js";
import { writePrivateFile } from "../../system/files.js";
import { Repository } from "../../workspace/repository.js";
import { BaseFollower } from "../landing/base.js";
import { settleLandings } from "../landing/settle.js";

const SHOWN_PER_SECTION = 200;
const SECTIONS: [title: string, columns: Column[]][] = [
  ["For a person", ["asking"]],
  ["Claimed", ["claimed"]],
  ["Ready", ["ready"]],
  ["Waiting", ["waiting", "blocked", "deferred"]],
  ["Done", ["done"]],
];

export interface Refreshed {
  appended: boolean;
  written_back: WrittenBack | null;
  /** The read-only Markdown view of the goal. */
  view: string;
}

/** Brings the board up to date with the caller's pending result, the clock and git, and rewrites the view. */
export async function refreshState(session: Session, signal?: AbortSignal): Promise<Refreshed> {
  const lastEvent = (): Promise<number> => session.read((board) => board.tx.lastEventId());
  const before = await lastEvent();
  const pending = await session.write(async (board) =>
    (await heldBy(board, board.actor.id)).find(({ claim }) => claim.report && !claim.supervised),
  );
  const written_back = pending && !session.actor.turn ? await writeBack(session, { id: pending.id, signal }) : null;
  const view = join(session.project.runtimeRoot, "goals", `${session.goalId}.md`);
  // An agent's sandbox may not start git, and its runner sees to all this anyway.
  const repository = session.dryRun || session.actor.turn ? undefined : Repository.around(session.project.root);
  if (repository) {
    await settleLandings(session);
    if (await session.read(async ({ goal }) => goal.awaited_commits.length > 0))
      await new BaseFollower(session, repository).look();
  }
  if (!session.dryRun) writePrivateFile(view, await session.read(goalAsMarkdown), { mode: 0o400 });
  return { appended: (await lastEvent()) > before, written_back, view };
}

async function goalAsMarkdown(board: Board): Promise<string> {
  const { id, policy } = board.goal;
  const counts = { ...board.goal.counts, ...finishedCounts(board.goal) };
  const item = (todo: Todo): string => {
    const remark = todo.claim ? `claimed by ${todo.claim.agent}` : (whyWaiting(board, todo) ?? todo.evidence);
    const box = todo.status === "done" ? "x" : " ";
    return `- [${box}] ${label(todo.id)} ${markdownText(todo.text)}${remark ? ` (${markdownText(remark)})` : ""}`;
  };
  const parts = [
    `# ${id}`,
    markdownText(policy.objective),
    "`loopx refresh-state` writes this file. Edits have no effect.",
  ];
  for (const [title, columns] of SECTIONS) {
    const order = title === "Done" ? "recent" : "urgency";
    const todos = (await board.todos({ columns, order, withoutFolded: true, limit: SHOWN_PER_SECTION })).filter(
      ({ kind }) => kind !== "sync",
    );
    const total = columns.reduce((sum, column) => sum + counts[column], 0);
    if (total > 0) parts.push(`## ${title} (${total})`, todos.map(item).join("\n"));
  }
  return `${parts.filter(Boolean).join("\n\n")}\n`;
}
