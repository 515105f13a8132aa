import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { Sandbox } from "../support/sandbox.js";

const TICK = `
loopx doctor --agent-type other-agent
loopx agent-onboard --agent-type other-agent --project . --goal-id G --agent-id A --task-text "First task" --available-capability shell
cd /
JSON=$(loopx --format json --registry "$HOME/.codex/loopx/registry.global.json" quota should-run --goal-id G --agent-id A --available-capability shell)
CMD=$(echo "$JSON" | jq -r '.command'); $CMD
$CMD`;

test("a first tick runs as it is written for Python LoopX, in a path with spaces", async () => {
  const team = '[[lane]]\nid = "worker"\nagent = "command"\ncommand = ["sh", "-c", "echo $LOOPX_TODO_TEXT >> done"]\n';
  const box = new Sandbox({ name: "my project", files: { "loopx.toml": team } });
  const { code, stdout, stderr } = await box.exec(["sh", "-ec", TICK]);
  expect({ code, stdout }, stderr).toEqual({ code: 0, stdout: expect.stringMatching(/committed: .*\nstopped: .*\n$/) });
  const { commit } = await box.todo(1);
  expect(box.git("show", `${commit}:done`)).toBe("First task");
  expect((await box.loopx("evidence-log")).evidence).toMatchObject([{ agent_id: "A", commit }]);
  expect((await box.run(["events", "--todo-id", "1"])).stdout).toContain(`landed ${commit.slice(0, 7)}`);
});

test("the direct tick runs on the commands that agent-onboard gives", async () => {
  const box = await new Sandbox({ name: "my project" }).connect({ validate: "test -e README.md" });
  const onboard = ["agent-onboard", "--agent-id", "a", "--task-text", "Task", "--available-capability", "web"];
  const { commands, available_capabilities } = await box.loopx(...onboard);
  expect(available_capabilities).toEqual(["shell", "web"]);
  const run = async (CMD: string, rest = "") =>
    JSON.parse((await box.exec(["sh", "-c", `$CMD --json ${rest}`], { cwd: "/", env: { CMD } })).stdout);

  const packet = await run(commands.quota_guard);
  expect(await run(commands.claim)).toMatchObject({ todo_id: packet.selected_todo.todo_id, claimed_by: "a" });
  expect(await run(commands.complete, "--evidence Done")).toMatchObject({ validation: { passed: true } });
  expect(box.read((await run(commands.refresh)).view)).toContain("- [x] #1 Task");
  expect(await run(commands.spend)).toMatchObject({ appended: true, quota_event: { after: { spent_slots: 1 } } });
  expect(await run(packet.scheduler_hint.ack_command)).toMatchObject({ already_applied: false });
  expect(await box.loopx(...onboard)).toMatchObject({ added: false });
});

describe("the host protocol", () => {
  const HOST = `
    const request = JSON.parse(require("fs").readFileSync(0, "utf8"));
    require("fs").writeFileSync("request.json", JSON.stringify(request));
    const usage = { input_tokens: 70, output_tokens: 30, cost_usd: 0.25 };
    const result = { schema_version: "loopx_turn_result_v0", turn_key: request.turn_key, summary: "Said so.", usage };
    if (process.argv[2]) {
      const given = JSON.parse(process.argv[2]);
      if (given.chatty) console.log("Starting {");
      console.log(JSON.stringify({ ...result, ...given }, null, given.chatty ? 2 : 0));
    }`;

  async function hosted(validate = "true") {
    const box = await new Sandbox({ git: false, files: { "host.cjs": HOST } }).connect({ validate });
    await box.loopx("todo", "add", "Task");
    const turn = (result?: object, flags = ["--adapter", "generic-cli"]) => {
      const host = JSON.stringify(["node", "host.cjs", ...(result ? [JSON.stringify(result)] : [])]);
      return box.json(["turn", "run-once", "--agent-id", "a", "--host-command-json", host, ...flags]);
    };
    return { box, turn };
  }

  test("each kind of result ends the turn as it should", async () => {
    const { box, turn } = await hosted();
    await box.loopx("goal", "set", "--max-attempts", "9");
    for (const [result, status, attempts] of [
      [{ result_kind: "repair_required" }, "failed", 1],
      [{ result_kind: "validated_completion", turn_key: "another" }, "failed", 2],
      [{ result_kind: "validated_progress" }, "committed", 2],
      [{ result_kind: "wait" }, "stopped", 2],
    ] as const) {
      expect(await turn(result)).toMatchObject({ status, code: Number(status === "failed") });
      expect(await box.todo(1)).toMatchObject({ ready: true, attempts });
    }
    expect((await box.loopx("quota", "should-run", "--agent-id", "a")).scheduler_hint.action).toBe("backoff");
    expect(await turn({ result_kind: "user_action_required" })).toMatchObject({ status: "stopped" });
    expect(await box.todo(2)).toMatchObject({ text: "Said so.", gate: { blocks: ["todo_1"] } });
    await box.loopx("gate", "approve", "2");
    expect(await turn({ result_kind: "validated_completion" })).toMatchObject({ status: "committed" });
    expect(await box.quota()).toMatchObject({ spent_slots: 2, tokens: 600, cost_usd: 1.5 });
    expect(JSON.parse(box.read("request.json"))).toMatchObject({
      schema_version: "loopx_turn_host_request_v0",
      turn_envelope: {
        goal_id: "g",
        agent_id: "a",
        action: { recommended_action: "Task", selected_todo: { todo_id: "todo_1", priority: "P2" } },
      },
    });
  });

  test.for([
    [{ usage: { input_tokens: 70, output_tokens: 30, cost_usd: null } }, { tokens: 100, cost_usd: null }],
    [{ usage: { input_tokens: null, output_tokens: "many", cost_usd: "0.5" } }, { tokens: 0, cost_usd: 0.5 }],
    [
      { usage: null, summary: null },
      { cost_usd: null, unpriced_turns: 1 },
    ],
    [{ chatty: true }, { tokens: 100, cost_usd: 0.25 }],
  ])("a result with %j counts as %j", async ([result, counted]) => {
    const { box, turn } = await hosted();
    expect(await turn({ result_kind: "validated_completion", ...result })).toMatchObject({ status: "committed" });
    expect(await box.quota()).toMatchObject(counted);
  });

  test("--host previews without --execute, and the caller's own check must pass too", async () => {
    const { box, turn } = await hosted("");
    const python = (file: string) => ["--host", "generic-cli", "--validation-command-json", `["test","-e","${file}"]`];
    expect(await turn(undefined, python("request.json"))).toMatchObject({ dry_run: true, todo_id: "todo_1" });
    expect(existsSync(join(box.project, "request.json"))).toBe(false);
    const claimsDone = { result_kind: "validated_completion" };
    expect(await turn(claimsDone, [...python("other"), "--execute"])).toMatchObject({
      error_code: "validation_failed",
    });
    expect(await box.quota()).toMatchObject({ spent_slots: 0, tokens: 100 });
    expect(await turn(claimsDone, [...python("request.json"), "--execute"])).toMatchObject({ status: "committed" });
    expect(await box.todo(1)).toMatchObject({ status: "done", checked: true });
  });
});

test("with no adapter and no lane, nothing is claimed", async () => {
  const box = await new Sandbox().connect();
  await box.loopx("todo", "add", "Task");
  expect(await box.json(["turn", "run-once", "--agent-id", "a"])).toMatchObject({ code: 1, error_code: "no_agent" });
  expect((await box.quota()).turns).toBe(0);
});

test("a shell monitor that finds no change spends no slot, and says when it is due", async () => {
  const box = await new Sandbox().connect();
  await box.loopx("todo", "add", "Watch", "--cadence", "1h", "--run", "true");
  await box.loopx("turn", "run-once", "--adapter", "shell", "--agent-id", "a");
  expect(await box.loopx("quota", "should-run", "--agent-id", "a")).toMatchObject({
    quota: { spent_slots: 0 },
    scheduler_hint: { action: "wait_until_due" },
  });
});
