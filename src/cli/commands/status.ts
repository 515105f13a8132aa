import type { Command } from "commander";
import { describeQuota } from "../../control/quota/amounts.js";
import { describeDenied } from "../../control/views/denials.js";
import { SERIAL_CHECKS_NOTE } from "../../control/views/findings.js";
import { type Status, status } from "../../control/views/status.js";
import { label } from "../../kernel/state/todo.js";
import { oneLine } from "../../kernel/text.js";
import { action } from "../action.js";
import { lines, section, table } from "../output.js";

export default function statusCommand(command: Command): void {
  action(command, async ({ session }) => status(await session()), statusText);
}

export function statusText(status: Status): string {
  const { open, claimed, blocked, deferred, done } = status.counts;

  const overview = [
    ["Todos", `${open} open (${claimed} claimed) · ${blocked} blocked · ${deferred} deferred · ${done} done`],
    ["Quota", describeQuota(status.quota)],
    ["Check", status.validate ?? "none, so work is unchecked"],
    ["Next", nextText(status)],
  ];
  return lines(
    `${status.goal_id}${status.paused ? " (paused)" : ""}${status.objective && ` · ${oneLine(status.objective)}`}`,
    table(overview),
    status.serial_checks && SERIAL_CHECKS_NOTE,
    section(
      "Needs you",
      lines(
        ...status.gates.map((gate) => `${label(gate.todo_id)} ${oneLine(gate.text)}\n   → ${gate.command}`),
        deniedText(status),
      ),
    ),
    section("Claims", table(status.claims.map((claim) => [label(claim.todo_id), claim.claimed_by, claim.text]))),
    section(
      "Lanes",
      table(
        status.lanes.map((lane) => [
          lane.lane_id,
          lane.agent,
          lane.state,
          lane.todo_id && label(lane.todo_id),
          lane.reason,
        ]),
      ),
    ),
    section(
      "Overlapping edits",
      table(status.overlaps.map((pair) => [pair.lanes.join(" and "), pair.paths.join(", ")])),
    ),
    section("Waiting", table(status.waiting.map((todo) => [label(todo.todo_id), `${todo.text} (${todo.reason})`]))),
    status.waiting_count > status.waiting.length &&
      `  … and ${status.waiting_count - status.waiting.length} more; loopx todo list says why.`,
  );
}

function deniedText({ denied }: Status): string | undefined {
  if (!denied) return undefined;
  const { count, entries, notices } = denied;
  const more = count - entries.length - notices.length;
  return lines(
    ...entries.map((each) => `Denied ${describeDenied(each)}: ${each.entry}`),
    ...notices.map(({ lane_id, text }) => `${lane_id}: ${text}`),
    `   → loopx lane allow${more > 0 ? ` (${more} more)` : ""}`,
  );
}

function nextText({ next_todo: next, counts: { open, blocked, deferred } }: Status): string {
  if (next) return `${label(next.todo_id)} ${next.priority} ${next.text}`;
  return open + blocked + deferred > 0 ? "nothing can start now" : 'add a todo: loopx todo add "…"';
}
