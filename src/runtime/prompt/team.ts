// What the rest of the team is doing and will do, so that a builder neither repeats it nor runs into it.

import type { Board } from "../../control/board.js";
import { laneRows } from "../../control/team/lanes.js";
import type { Todo } from "../../kernel/state/model.js";
import { label } from "../../kernel/state/todo.js";
import { headline, listOf } from "../../kernel/text.js";
import { type Parts, part, type Sources } from "./parts.js";

const SHOWN = { running: 12, planned: 12, files: 8, textBytes: 160 };
/** Reviews and other bookkeeping lie among the planned todos, so more are read than shown. */
const READ = 4 * SHOWN.planned;

export async function teamParts({ board, context, todo }: Sources): Promise<Parts> {
  // The variants of an experiment are meant to do the same work, and no model reads a shell todo's prompt.
  if (todo.origin?.capability === "explore" || todo.run !== undefined) return [];
  const isOthers = (other: Todo): boolean =>
    other.id !== todo.id && other.kind === "task" && !other.origin?.step && other.origin?.capability !== "explore";
  const running = await describeRunning(board, (await board.claimed()).filter(isOthers));

  const next = await board.todos({ waitingOn: todo.id, limit: READ });
  const rest = await board.todos({ columns: ["ready", "waiting"], limit: READ });
  const planned = [...new Map([...next, ...rest].map((other) => [other.id, other])).values()].filter(isOthers);
  const where =
    context.lane.workspace === "shared"
      ? "Some may be editing this very folder: never undo a change that is not yours."
      : "Their work is not in your files yet. Where you must change the same file, keep your edit small and move nothing. Whoever lands second gets any conflict back, and the checks run on both together.";
  return [
    part(
      "What others are doing now",
      running.length > 0 && `Leave these to them. ${where}\n${listed(running, SHOWN.running)}`,
    ),
    part(
      "What is planned for later",
      planned.length > 0 &&
        `Each has a turn of its own, so do not do it or add it again.\n${listed(
          planned.map((other) => describePlanned(other, todo)),
          SHOWN.planned,
        )}`,
    ),
  ];
}

/** For a reviewer, who would otherwise ask for what another todo brings. */
export async function besidePart(board: Board, reviewed: Todo): Promise<string | undefined> {
  const others = (await board.todos({ columns: ["claimed", "ready", "waiting"], limit: READ }))
    .filter(({ id, kind }) => id !== reviewed.id && kind === "task")
    .map(({ id, text }) => `- ${label(id)} ${headline(text, SHOWN.textBytes)}`);
  return part(
    "Other todos",
    others.length > 0 &&
      `These are not in the files yet. Do not ask for their work here.\n${listed(others, SHOWN.planned)}`,
  );
}

async function describeRunning(board: Board, todos: Todo[]): Promise<string[]> {
  const lanes = todos.length > 0 ? await laneRows(board) : undefined;
  return todos.map(({ id, text, claim, write_scopes }) => {
    const lane = claim && lanes?.get(claim.agent);
    const paths = (lane?.todo_id === id && lane.changed_paths) || [];
    return [
      `- ${label(id)} ${headline(text, SHOWN.textBytes)} (${claim?.agent})`,
      write_scopes.length > 0 && `Its scope: ${listOf(write_scopes, SHOWN.files)}`,
      paths.length > 0 && `Changed so far: ${listOf(paths, SHOWN.files)}`,
    ]
      .filter(Boolean)
      .join("\n  ");
  });
}

function describePlanned({ id, text, waiting_on, review }: Todo, own: Todo): string {
  const isWritten = review !== undefined && review.state !== "changes_requested";
  const remark = waiting_on.includes(own.id) ? "after yours" : isWritten && "written, and waits to land";
  return `- ${label(id)} ${headline(text, SHOWN.textBytes)}${remark ? ` (${remark})` : ""}`;
}

function listed(entries: string[], most: number): string {
  return [...entries.slice(0, most), ...(entries.length > most ? ["- and more: loopx todo list"] : [])].join("\n");
}
