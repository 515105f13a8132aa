import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { script } from "../../support/mock-model.js";
import { withRealAgents } from "../../support/real-agents.js";
import { Sandbox } from "../../support/sandbox.js";

export const REPORT = 'run loopx todo complete --evidence "Did it, and checked it."';

/** A project with one lane for each agent, named after it. `settings` and `lane` are lines of loopx.toml. */
export async function teamOf(agents: string[], { settings = "", lane = "", validate = "", name = "project" } = {}) {
  const box = new Sandbox({ name });
  const model = await withRealAgents(box, ...agents);
  const lanes = agents.map((agent) => `[[lane]]\nid = "${agent}"\nagent = "${agent}"\n${lane}\n`);
  await box.connect({ team: `${settings}\n${lanes.join("")}`, validate });
  return {
    box,
    model,
    add: (text: string, steps: string[], ...flags: string[]) =>
      box.loopx("todo", "add", text, "--detail", script(...steps), ...flags),
    log: async (id: string) => (await box.run(["lane", "logs", id])).stdout,
    lane: async (id: string) => (await box.loopx("lane", "list")).lanes.find(({ lane_id }) => lane_id === id),
  };
}

/** Puts a hook in a folder of Codex's settings, and trusts it and the project, as the user would in the TUI. */
export function trustCodexHook(box: Sandbox, folder: string, command: string): void {
  const hooks = { PostToolUse: [{ hooks: [{ type: "command", command }] }] };
  const file = box.write(join(folder, "hooks.json"), JSON.stringify({ hooks }));
  const identity = { event_name: "post_tool_use", hooks: [{ async: false, command, timeout: 600, type: "command" }] };
  const hash = createHash("sha256").update(JSON.stringify(identity)).digest("hex");
  const config = join(box.home, ".codex", "config.toml");
  const trust = `[projects."${box.project}"]\ntrust_level = "trusted"\n[hooks.state."${file}:post_tool_use:0:0"]\ntrusted_hash = "sha256:${hash}"\n`;
  if (existsSync(config)) box.write(config, `${box.read(config)}\n${trust}`);
}
