import { join } from "node:path";
import type { AgentResult } from "../agents/adapter.js";
import { adapterFor } from "../agents/adapters.js";
import { sumUsage } from "../agents/stream/meter.js";
import { checksFor } from "../control/checks.js";
import type { Usage } from "../kernel/model.js";
import { restoreHome } from "../kernel/privacy.js";
import { writePrivateFile } from "../system/files.js";
import { linkedAbort } from "../system/wakeup.js";
import type { Variables } from "./lane-env.js";
import { laneFolder } from "./lane-files.js";
import { show, type Turn, TurnOver } from "./turn-state.js";

const CAPPED = "It used up its share of the budget.";

/** Runs the lane's agent once, within what is left of the turn's share, and adds what it used to the turn. */
export async function runAgent(turn: Turn, prompt: string, resume?: string): Promise<AgentResult> {
  const { station, todo, policy, keeper } = turn;
  const { session, lane, team, log } = station;
  const folder = laneFolder(session.project, session.goalId, lane.id);
  const promptFile = join(folder, "prompt.md");
  writePrivateFile(promptFile, prompt);
  const variables: Variables<"turn"> = {
    LOOPX_TODO_ID: todo.id,
    LOOPX_TODO_TEXT: todo.text.replaceAll("\0", ""),
    LOOPX_CLAIM_TOKEN: todo.claim.token,
    LOOPX_PROMPT_FILE: promptFile,
  };

  const before = turn.usage;
  const share = todo.claim.reservation ?? {};
  const left = (used: Usage | undefined): { usd?: number; tokens?: number } => ({
    usd: share.usd === undefined ? undefined : share.usd - (used?.cost_usd ?? 0),
    tokens: share.tokens === undefined ? undefined : share.tokens - (used?.tokens ?? 0),
  });
  const isSpent = (): boolean => Object.values(left(turn.usage)).some((amount) => amount !== undefined && amount <= 0);
  if (isSpent()) return { ending: { kind: "capped" } };

  const { controller, unlink } = linkedAbort(turn.signal);
  const count = (usage: Usage): void => {
    turn.usage = sumUsage(before, usage) ?? usage;
    keeper.reportUsage(turn.usage);
  };
  try {
    const result = await (await adapterFor(lane)).run({
      lane,
      goalId: session.goalId,
      todo,
      turnKey: todo.claim.token,
      prompt,
      promptFile,
      cwd: station.cwd,
      env: { ...station.env, ...variables },
      stateFolder: session.project.runtimeRoot,
      laneFolder: folder,
      checks: checksFor(policy, todo).map(({ command }) => restoreHome(command, session.privatePaths.home)),
      prices: team.prices,
      budget: left(before),
      resume,
      timeoutMs: lane.timeout_seconds * 1000,
      signal: controller.signal,
      onActivity: log.activity,
      onUsage: (usage) => {
        count(usage);
        if (isSpent()) controller.abort(CAPPED);
      },
      onAttention: (reason) => void show(turn, reason ? "needs_you" : "working", { reason }).catch(() => {}),
    });
    if (result.usage) count(result.usage);
    const wasCapped = result.ending.kind === "interrupted" && !turn.signal.aborted;
    return wasCapped ? { ...result, ending: { kind: "capped" } } : result;
  } finally {
    unlink();
  }
}

/** How the turn ends after a run that did not finish. Nothing if it did. */
export async function endingAfter(turn: Turn, result: AgentResult, changed: boolean): Promise<TurnOver | undefined> {
  const { lane } = turn.station;
  const { ending } = result;
  const hasStarted = changed || result.typed || lane.agent === "shell" || Boolean(turn.usage?.tokens);
  const cutShort = hasStarted ? "stopped" : "not_started";
  switch (ending.kind) {
    case "finished":
    case "question":
      return undefined;
    case "interrupted":
      return new TurnOver("stopped", String(turn.signal.reason));
    case "capped":
      return new TurnOver("stopped", CAPPED);
    case "timeout":
      return new TurnOver("failed", `It passed its deadline of ${lane.timeout_seconds} seconds.`);
    case "wait":
      return new TurnOver("waiting", ending.reason, { trouble: { kind: "wait" } });
    case "unusable":
      return new TurnOver(cutShort, ending.reason, { trouble: { kind: "cannot_start" } });
    case "failed":
      return hasStarted
        ? new TurnOver("failed", ending.reason, { output: ending.output })
        : new TurnOver("not_started", ending.reason, { output: ending.output, trouble: { kind: "cannot_start" } });
    case "provider": {
      const provider = (await adapterFor(lane)).provider(lane);
      const trouble = { kind: "provider", provider, trouble: ending.trouble, resetAt: ending.resetAt } as const;
      return new TurnOver(cutShort, ending.reason, { trouble });
    }
  }
}
