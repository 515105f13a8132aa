import { type Command, Option } from "commander";
import { type ClaimView, claimTodo, releaseClaim, renewClaim } from "../../control/claims/claims.js";
import { type WrittenBack, writeBack } from "../../control/completion/write-back.js";
import type { TodoInput } from "../../control/todos/input.js";
import { reviewTodo } from "../../control/todos/review.js";
import { badInput } from "../../kernel/errors.js";
import { describeFlag } from "../../kernel/state/findings.js";
import { label } from "../../kernel/state/todo.js";
import { clip, oneLine } from "../../kernel/text.js";
import { action, type Invocation, number, onTodo, repeated, requiredTodoId, todoIdIn } from "../action.js";
import { lines } from "../output.js";

interface ClaimOptions {
  todoId?: string;
  claimToken?: string;
  ttlSeconds?: number;
}

interface CompleteOptions extends ClaimOptions {
  evidence?: string;
  /** Commander reads `--no-change` as the negation of `change`: the reason, or `true` when the flag is absent. */
  change?: string | true;
  changesChecks?: string;
  caveat?: string[];
  followUp?: boolean;
  nextAgentTodo?: string[];
  nextForRole?: string;
  nextAssign?: string;
  nextExcludedAgent?: string[];
  nextUserTodo?: string;
  outcome?: "approved" | "rejected";
}

export function withClaimToken(command: Command): Command {
  return command.option("--claim-token <token>", "refuse unless this is still the claim's token");
}

export const CHANGES_CHECKS = [
  "--changes-checks <reason>",
  "why the todo calls for removing or loosening a check; a person decides",
] as const;

export const CAVEAT = [
  "--caveat <text>",
  "what you did not do, could not check, or assumed; repeats",
  repeated,
] as const;

function claimIn(call: Invocation<ClaimOptions>): { id?: string; token?: string; ttlSeconds?: number } {
  return { id: todoIdIn(call), token: call.options.claimToken, ttlSeconds: call.options.ttlSeconds };
}

export function addClaimCommands(todo: Command): void {
  action(
    onTodo(todo, "claim", "Claim a todo, or the next one that is ready")
      .option("--ttl-seconds <n>", "how long an agent's claim lasts without renewal (2700)", number)
      .option("--available-capability <name>", "what this agent can use; repeats", repeated),
    async (call: Invocation<ClaimOptions & { availableCapability?: string[] }>) =>
      claimTodo(await call.session(), { ...claimIn(call), capabilities: call.options.availableCapability }),
    claimText,
  );

  action(
    withClaimToken(onTodo(todo, "complete", "Validate, then complete and spend. Inside a turn, report to the runner"))
      .option("--evidence <text>", "what was done, and how you know")
      .option("--no-change <reason>", "why nothing had to change")
      .option(...CAVEAT)
      .option(...CHANGES_CHECKS)
      .option("--next-agent-todo <text>", "add a successor; repeats", repeated)
      .option("--next-for-role <role>", "the role that takes the successor")
      .option(
        "--next-excluded-agent <agent>",
        "never this agent for the successor, such as its author; repeats",
        repeated,
      )
      .option("--no-follow-up", "say that no successor is needed"),
    async (call: Invocation<CompleteOptions>) => {
      const { evidence, change, changesChecks, caveat: caveats, outcome } = call.options;
      const noChange = typeof change === "string" ? change : undefined;
      const successors = successorsIn(call.options);
      return writeBack(await call.session(), {
        ...claimIn(call),
        kind: "done",
        evidence,
        noChange,
        changesChecks,
        caveats,
        successors,
        outcome,
        signal: call.interrupted(),
      });
    },
    writtenBackText,
  );

  action(
    withClaimToken(onTodo(todo, "renew", "Extend your claim")).option("--ttl-seconds <n>", "from now", number),
    async (call: Invocation<ClaimOptions>) => renewClaim(await call.session(), claimIn(call)),
    claimText,
  );

  action(
    withClaimToken(onTodo(todo, "release", "Release a claim and its reserved slot")),
    async (call: Invocation<ClaimOptions>) => releaseClaim(await call.session(), claimIn(call)),
    ({ todo_id, changed }) => `${label(todo_id)} ${changed ? "is released" : "was not claimed"}.`,
  );

  action(
    onTodo(todo, "review", "Give the verdict on work that waits to land")
      .option("--approve", "let it land")
      .addOption(
        new Option("--note <text>", "with --approve: what a person should still know").conflicts("requestChanges"),
      )
      .option("--request-changes <text>", "send it back to its author"),
    async (call: Invocation<{ todoId?: string; approve?: boolean; note?: string; requestChanges?: string }>) => {
      const { approve = false, requestChanges, note = requestChanges } = call.options;
      if (approve === (requestChanges !== undefined))
        throw badInput("bad_usage", "Give one verdict.", 'Use --approve or --request-changes "…".');
      return reviewTodo(await call.session(), requiredTodoId(call), { approve, note });
    },
    ({ todo_id, verdict, applied }) =>
      `${label(todo_id)}: ${verdict.replace("_", " ")}.${applied ? "" : " End your turn now."}`,
  );
}

export function writtenBackText(result: WrittenBack): string {
  const name = label(result.todo_id);
  if (result.reported) return `Reported ${name}. End your turn now; the runner validates it.`;
  const change = result.completed ? "is done" : "has made progress, and is open again";
  const state = result.changed ? change : "was done already";
  return lines(
    `${name} ${state} (${result.checked ? "validated" : "unchecked"}).`,
    result.successor_todo_ids.length > 0 && `Next: ${result.successor_todo_ids.map(label).join(", ")}`,
    ...result.flags.map((flag) => `Flagged ${describeFlag(flag)}`),
    result.limits,
  );
}

function claimText({ todo_id, text, claimed_by, claim_token, expires_at }: ClaimView): string {
  return `${claimed_by} holds ${label(todo_id)} ${clip(oneLine(text), 200)}\nToken ${claim_token}${expires_at ? `, until ${expires_at}` : ""}`;
}

function successorsIn(options: CompleteOptions): TodoInput[] {
  const {
    nextAgentTodo = [],
    nextUserTodo,
    nextForRole: for_role,
    nextAssign: assign,
    nextExcludedAgent: excluded_agents,
  } = options;
  if (nextAgentTodo.length === 0 && (for_role ?? assign ?? excluded_agents)) {
    throw badInput("bad_usage", "There is no successor for those flags to describe.", 'Add --next-agent-todo "…".');
  }
  if (options.followUp === false && nextAgentTodo.length > 0)
    throw badInput("bad_usage", "--no-follow-up contradicts --next-agent-todo.", "Keep one of them.");
  const reminders: TodoInput[] = nextUserTodo === undefined ? [] : [{ text: nextUserTodo, kind: "reminder" }];
  return [...nextAgentTodo.map((text) => ({ text, for_role, assign, excluded_agents })), ...reminders];
}
