import { basename } from "node:path";
import * as z from "zod/mini";
import type { Usage } from "../kernel/model.js";
import { clip, LIMITS, tail } from "../kernel/text.js";
import { parseJson } from "../system/json.js";
import { runProcess } from "../system/process.js";
import type { Adapter, AgentResult } from "./adapter.js";
import { command } from "./command.js";
import { endingOf, resultOfExit } from "./exit-status.js";

const RESULT_SCHEMA = "loopx_turn_result_v0";
const LOOKS_LIKE_RESULT = /loopx_turn_result|"result_kind"/;
const KEPT_CHARACTERS = 1_000_000;
const amount = z.optional(z.number().check(z.gte(0), z.lte(1e12)));

const usageSchema = z.object({ usage: z.object({ input_tokens: amount, output_tokens: amount, cost_usd: amount }) });
const resultSchema = z.object({
  schema_version: z.literal(RESULT_SCHEMA),
  turn_key: z.string(),
  summary: z.optional(z.string()),
  result_kind: z.enum([
    "validated_completion",
    "validated_progress",
    "wait",
    "user_action_required",
    "repair_required",
    "replan_required",
  ]),
});

/** Python LoopX's host protocol: one JSON request on stdin, and at most one JSON result on stdout. */
export const genericHost: Adapter = {
  ...command,
  async run({ lane, goalId, todo, turnKey, cwd, env, timeoutMs, signal, onActivity }) {
    const action = { recommended_action: todo.text, selected_todo: { todo_id: todo.id, priority: todo.priority } };
    const request = {
      schema_version: "loopx_turn_host_request_v0",
      turn_key: turnKey,
      turn_envelope: { goal_id: goalId, agent_id: lane.id, action },
    };
    const argv = lane.command ?? [];
    let stdout = "";
    const exit = await runProcess({
      argv,
      cwd,
      env,
      timeoutMs,
      signal,
      input: `${JSON.stringify(request)}\n`,
      onStdout: (text) => {
        stdout = tail(stdout + text, KEPT_CHARACTERS);
      },
      onStderr: (text) => onActivity({ kind: "output", text }),
    });
    const name = basename(argv[0] ?? "");
    const printed = printedResult(stdout);
    const usage = usageIn(printed);
    const ending = endingOf(name, exit);
    if (ending.kind !== "finished") return { ending, usage };
    if (printed === undefined) return resultOfExit(name, exit);
    return { ...interpret(printed, turnKey), usage };
  },
};

/** The whole output if it is the result, or else its last line that is. */
function printedResult(stdout: string): unknown {
  if (!LOOKS_LIKE_RESULT.test(stdout)) return undefined;
  const candidates = [stdout, ...stdout.split("\n").reverse()].filter((text) => LOOKS_LIKE_RESULT.test(text));
  return candidates.map(parseJson).find((value) => value !== undefined) ?? null;
}

function usageIn(printed: unknown): Usage | undefined {
  const usage = usageSchema.safeParse(printed).data?.usage;
  return (
    usage && { tokens: Math.round((usage.input_tokens ?? 0) + (usage.output_tokens ?? 0)), cost_usd: usage.cost_usd }
  );
}

function interpret(printed: unknown, turnKey: string): AgentResult {
  const failed = (reason: string): AgentResult => ({ ending: { kind: "failed", reason } });
  const { data: result, error } = resultSchema.safeParse(printed);
  if (!result)
    return failed(
      `The host's result is not a valid ${RESULT_SCHEMA}: check ${error.issues[0]?.path.join(".") || "its JSON"}.`,
    );
  if (result.turn_key !== turnKey) return failed("The host's result is for another turn_key.");
  const summary = clip(result.summary?.trim() || `The host reported ${result.result_kind}.`, LIMITS.output);
  switch (result.result_kind) {
    case "validated_completion":
    case "validated_progress": {
      const kind = result.result_kind === "validated_completion" ? "done" : "progress";
      return { ending: { kind: "finished" }, report: { kind, evidence: summary }, typed: true };
    }
    case "wait":
      return { ending: { kind: "wait", reason: summary } };
    case "user_action_required":
      return { ending: { kind: "question", question: summary } };
    default:
      return { ...failed(summary), typed: true };
  }
}
