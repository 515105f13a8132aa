import { type Command, Option } from "commander";
import { action, type Invocation } from "../action.js";
import { isRelayed } from "../relay.js";

export default function mcpCommand(command: Command): void {
  command.addHelpText(
    "after",
    `
The client acts as the agent that --agent-id names, or as "mcp", and never as a person. For example:
  claude mcp add loopx -- loopx mcp --agent-id claude
  codex mcp add loopx -- loopx mcp --agent-id codex`,
  );
  command.addOption(new Option("--call <tool>").hideHelp());
  action(command, async ({ globals, options, interrupted }: Invocation<{ call?: string }>) => {
    const { answerRelayed, serveMcp } = await import("../../mcp/server.js");
    if (isRelayed()) return answerRelayed(globals, options.call ?? "", interrupted());
    await serveMcp(globals, interrupted());
    return undefined;
  });
}
