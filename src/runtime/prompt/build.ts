import type { Lane } from "../../config/team.js";
import type { Board } from "../../control/board.js";
import { pinnedLessons } from "../../control/todos/lessons.js";
import type { TodoKind } from "../../kernel/state/model.js";
import { acceptanceParts } from "./acceptance.js";
import { builderParts } from "./builder.js";
import { type Parts, part, type Sources } from "./parts.js";
import { planParts } from "./plan.js";
import { reviewParts } from "./review.js";

const THROUGH_MCP =
  "Your sandbox cannot reach the board. For each loopx command, call the MCP tool of the same name on the server loopx: todo_complete for loopx todo complete, gate_add for loopx gate add, and so on.";

export const REMINDER = `You changed files but did not report, so nothing can land yet. Finish the todo, then run exactly one of:
  loopx todo complete --evidence "what you did, and how you checked it"
  loopx todo update --evidence "what is done, and what is left"
  loopx gate add "the question that a person must answer"`;

const ROLES: Partial<Record<TodoKind, (sources: Sources) => Promise<Parts>>> = {
  plan: planParts,
  review: reviewParts,
  acceptance: acceptanceParts,
};

/** All that an agent knows of the board. It begins with fixed text, since a leading ! or / is a command to some CLIs. */
export async function promptParts(sources: Sources): Promise<string[]> {
  const { board, todo } = sources;
  const { lane } = sources.context;
  const parts = [
    `You are ${lane.id}, one of a team of agents that loopx runs on the goal ${board.goal.id}. Your role is ${lane.role}. Do the one todo below, report, and stop.`,
    part("Objective", board.goal.policy.objective),
    part("Your role", lane.prompt),
    await pinnedPart(board),
    ...(await (ROLES[todo.kind] ?? builderParts)(sources)),
    lane.sandbox ? part("Your sandbox", sandboxNote(lane)) : undefined,
    lane.mcp ? THROUGH_MCP : undefined,
  ];
  return parts.flatMap((each) => each || []);
}

export async function buildPrompt(sources: Sources): Promise<string> {
  return asPrompt(await promptParts(sources));
}

export function asPrompt(parts: Parts): string {
  return `${parts.filter(Boolean).join("\n\n")}\n`;
}

async function pinnedPart(board: Board): Promise<string | undefined> {
  const rules = (await pinnedLessons(board)).map(({ text }) => `- ${text}`);
  return part("Rules that a person has set for all work", rules.join("\n"));
}

function sandboxNote({ writable = [], domains }: Lane): string {
  const places = ["this folder", "$TMPDIR", "the package managers' caches", ...writable].join(", ");
  const hosts = domains?.length
    ? `Of the network, only these can be reached: ${domains.join(", ")}.`
    : "There is no network.";
  return `You may run any command. You can write only in: ${places}. The home folder is hidden, and there is no sudo.${domains ? ` ${hosts}` : ""} If the todo needs more, do not work around it: say what with loopx gate add.`;
}
