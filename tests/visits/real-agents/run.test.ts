import { expect, test } from "vitest";
import { script } from "../../support/mock-model.js";
import { withRealAgents } from "../../support/real-agents.js";
import { Sandbox } from "../../support/sandbox.js";
import { inTerminal } from "../../support/terminal.js";
import { REPORT } from "./teams.js";

function repository() {
  const manifest = JSON.stringify({ scripts: { test: "! grep -s wrong login.txt" } });
  const box = new Sandbox({ files: { "package.json": manifest } });
  Object.assign(box.env, { npm_config_offline: "true", npm_config_update_notifier: "false" });
  return box;
}

test.for(["codex", "claude"] as const)(
  "in a new repository, %s asks, fails a check, mends it, and the run ends on a diff that merges",
  async (agent) => {
    const box = repository();
    const model = await withRealAgents(box, agent);
    model.scriptFor = (prompt) => {
      if (/grep -s wrong login.txt\s+wrong/.test(prompt))
        return script("run echo /home > login.txt", REPORT, "say Mended.");
      if (prompt.includes("To /home")) return script("run echo wrong > login.txt", REPORT, "say Changed.");
      return prompt.includes("## Your todo") ? script('run loopx gate add "Where to?"', "say I asked.") : undefined;
    };
    const terminal = inTerminal(box, ["run", "fix the login redirect"], { rows: 60 });
    await terminal.sees(`Lane:   ${agent}, in a sandbox`, `? ${agent} asks: Where to?`, /^> ?$/m);
    terminal.press("To /home\r");
    expect(await terminal.exited(), terminal.screen()).toBe(0);
    expect(terminal.screen()).toMatch(/\+\/home[\s\S]*1 failed attempt[\s\S]*Merge it: +loopx merge/);
    expect((await box.quota()).tokens).toBe(model.reported().tokens);
    await box.loopx("merge");
    expect(box.read("login.txt")).toBe("/home\n");
    expect(box.git("status", "--porcelain")).toBe("?? loopx.toml");
  },
);

test("when Codex is not logged in, Claude Code does the task", async () => {
  const box = repository();
  const model = await withRealAgents(box, "codex", "claude");
  model.trouble.openai = "401";
  model.scriptFor = (prompt) => (prompt.includes("## Your todo") ? script("write a.txt one", REPORT) : undefined);
  expect(await box.loopx("run", "add a file")).toMatchObject({
    result: { by: "claude", attempts: 0 },
    lane_problems: [{ lane_id: "codex", reason: expect.stringContaining("401") }],
  });
});
