import { join } from "node:path";
import { printable, tail } from "../../kernel/text.js";
import { writePrivateFile } from "../../system/files.js";
import { runProcess } from "../../system/process.js";
import { linkedAbort, Wakeup } from "../../system/wakeup.js";
import type { AgentEnding, AgentRequest, AgentResult, Tui } from "../adapter.js";
import { endingOf } from "../program.js";
import { asText } from "../stream/run.js";
import { Feed } from "./feed.js";
import type { Hooks } from "./hooks.js";
import { Pane } from "./pane.js";
import { type Presence, TuiSupervisor } from "./supervisor.js";

const POLL_MS = 100;
/** Linux takes no argument over 128 KB. */
const ARGUMENT_BYTES = 120_000;

export interface TuiResult extends AgentResult {
  /** A person quit the TUI. */
  left?: boolean;
}

/** Runs an agent's own TUI in this pane. An empty prompt opens the conversation and leaves it to the person. */
export function runTui(request: AgentRequest, tui: Tui, hooks: Hooks, presence: Presence): Promise<TuiResult> {
  return tui.launch(request, (launched) => runInPane(launched, tui, hooks, presence));
}

function runInPane(request: AgentRequest, tui: Tui, hooks: Hooks, presence: Presence): Promise<TuiResult> {
  const { executor, cwd } = request;
  const pane = new Pane();
  return pane.lend(async () => {
    const feed = new Feed(request, tui, hooks);
    const prompt = asText(request.prompt).replaceAll("\0", "");
    const longPrompt = Buffer.byteLength(prompt) > ARGUMENT_BYTES ? join(hooks.folder, "prompt.md") : undefined;
    // An escape sequence would end the paste, and a last word that starts with @ would open a menu.
    if (longPrompt) writePrivateFile(longPrompt, `${printable(prompt)}\n`);
    const supervisor = new TuiSupervisor(request, feed, pane, presence, longPrompt);
    await supervisor.noteScreen();
    const { controller, unlink } = linkedAbort(request.signal);
    const argv = [...tui.argv(request, hooks), ...(prompt && !longPrompt ? [prompt] : [])];
    const env = { ...request.env, ...tui.env?.(request), PWD: cwd };
    const wakeup = new Wakeup();
    let isOver = false;
    const running = runProcess(executor, { argv, cwd, env, attached: true, signal: controller.signal });
    void running.then(() => {
      isOver = true;
      wakeup.ring();
    });
    let decided: AgentEnding | undefined;
    try {
      while (!isOver && !decided && !request.signal.aborted) {
        feed.read();
        decided = await supervisor.decide();
        if (!decided) await wakeup.wait(POLL_MS);
      }
    } finally {
      controller.abort();
      unlink();
      await running;
      request.onAttention(undefined);
    }
    feed.read(true);
    const { usage, id: conversation, lastMessage, phase } = feed;
    if (lastMessage) request.onActivity({ kind: "message", text: lastMessage });
    if (supervisor.draft) request.onActivity({ kind: "tool", text: `You had not sent: ${supervisor.draft}` });
    const result = { usage, conversation, lastMessage };
    if (decided || request.signal.aborted) return { ...result, ending: decided ?? { kind: "interrupted" } };

    const exit = await running;
    if (exit.exitCode === 0 && phase.kind !== "starting")
      return { ...result, ending: { kind: "finished" }, left: true };
    const output = exit.cutShort ? exit.output : tail((await pane.look()).text, 600);
    const ending = endingOf(argv[0] ?? "", { ...exit, output });
    const unstarted: AgentEnding = { kind: "failed", reason: `${argv[0]} was closed before it took its todo.`, output };
    return { ...result, ending: ending.kind === "finished" ? unstarted : ending };
  });
}
