// The tester is told what must be true, and nothing of what the builders say that they did.

import { type Criterion, criterionLabel } from "../../kernel/criteria.js";
import { restoreHome } from "../../kernel/privacy.js";
import { label } from "../../kernel/state/todo.js";
import { clip } from "../../kernel/text.js";
import { PORTS } from "../lane/env.js";
import { type Parts, part, type Sources } from "./parts.js";

const TASK = `Others have built this product and say that it is finished. Find out whether that is true. Use it as its users would: run it, call it, and give it ordinary input and awkward input. Reading the code or seeing its tests pass is not enough, unless the criterion is about them.

Judge each criterion as it is worded, and ask for no more than it does. It passes only if you saw all of it hold.`;

export async function acceptanceParts({ board, context, todo, files: { criteria = [] } }: Sources): Promise<Parts> {
  const { workspace, team, env } = context;
  const first = Number(env.LOOPX_PORT);
  const id = criterionLabel(criteria[0]?.id ?? "");
  return [
    part(`Your todo: ${label(todo.id)}, acceptance`, TASK),
    part("The criteria", criteria.map(describe).join("\n")),
    part("Notes", ...todo.notes.map(({ by, text }) => `- ${by}: ${text}`)),
    part("The last try did not count", todo.last_failure?.reason),
    part(
      "Where you are",
      workspace.worktree
        ? `The current folder is a clean checkout of the finished work, and is thrown away when you stop.${team.setup ? ` This has been run in it: ${restoreHome(team.setup, board.paths.home)}` : ""}`
        : "The current folder is the user's own, and holds the finished work.",
      "Fix nothing. If you leave files added or changed in this folder, what you pass may not count. Keep your own scripts and data in a folder from mktemp -d, and remove what the product writes here.",
      `The ports ${first} to ${first + PORTS.perLane - 1} are yours, and PORT is ${env.PORT}. Use no other: the user's own copy may be running. Start a server, try it and stop it within one command.`,
    ),
    part(
      "How to report",
      `Run one of these for each criterion, and then stop. No other report is needed.
  loopx criterion verdict ${id} --pass --evidence "what you ran, and what you saw"
  loopx criterion verdict ${id} --fail --evidence "what you ran, what you saw, and what should have happened"
Each failure becomes a todo for a builder, who sees only the criterion and your evidence, so give the exact steps. Add no todos yourself.
Do not guess. If you cannot try one here, as when it needs an account or a device, judge the others and then run: loopx gate add "what you cannot try, and why"`,
    ),
  ];
}

function describe({ id, text, verdict }: Criterion): string {
  const earlier =
    verdict && !verdict.met
      ? `\n  It failed before the latest work. Try this again too: ${clip(verdict.evidence, 2000)}`
      : "";
  return `- ${criterionLabel(id)}: ${text}${earlier}`;
}

export function verdictReminder(missing: string[]): string {
  const names = missing.map(criterionLabel);
  return `These criteria have no verdict yet: ${names.join(", ")}. Try each, and then run one of:
  loopx criterion verdict ${names[0]} --pass --evidence "what you ran, and what you saw"
  loopx criterion verdict ${names[0]} --fail --evidence "what you ran, what you saw, and what should have happened"`;
}
