import { expect, test } from "vitest";
import { script } from "../../support/mock-model.js";
import { REPORT, teamOf } from "./teams.js";

const PLAN = script(
  'run loopx criterion add "It greets by name" --check "sh greet.sh Ada | grep -q Ada"',
  'run loopx criterion add "With no name it says how to call it"',
  'run loopx todo add "Write greet.sh" --criterion C1 --criterion C2 --write-scope greet.sh',
  'run loopx todo complete --evidence "One script"',
);
/** The verdict comes from what the product does, and not from the script. */
const TRY = script(
  `run if sh greet.sh | grep -q Usage; then loopx criterion verdict C2 --pass --evidence "It shows its usage"; else loopx criterion verdict C2 --fail --evidence "sh greet.sh greets nobody"; fi`,
);

async function planned(agents: string[], fix: string) {
  const team = await teamOf(agents, { validate: "true", lane: "sandbox = true" });
  const { box, model } = team;
  model.scriptFor = (prompt) => {
    if (prompt.includes("loopx criterion verdict")) return TRY;
    if (prompt.includes("loopx criterion add")) return PLAN;
    if (/## Your todo: #\d+\nMeet C2/.test(prompt)) return fix;
    return prompt.includes("## Your todo") ? script("run echo 'echo Hello $1' > greet.sh", REPORT) : undefined;
  };
  const untilDone = () => box.json(["up", "--until-done", "--timeout-seconds", "200"]);
  await box.loopx("plan", "A script that greets");
  const asked = await untilDone();
  expect(asked).toMatchObject({ code: 3, reason: "needs_person", counts: { work_done: 0 }, gates: [{ kind: "gate" }] });
  await box.loopx("gate", "approve", asked.gates[0].todo_id);
  return { ...team, finished: await untilDone() };
}

test.each([[["claude", "codex"]], [["codex"]], [["claude"]]])(
  "%j: a sentence becomes a plan, acceptance finds what the first round missed, and the second meets it",
  async (agents) => {
    const mend = script(`run echo 'test -n "$1" && echo Hello $1 || echo Usage: greet NAME' > greet.sh`, REPORT);
    const { box, model, finished } = await planned(agents, mend);
    expect(finished).toMatchObject({
      code: 0,
      counts: { work_done: 2 },
      criteria: [
        { state: "met", passed_before: false },
        { state: "met", evidence: "It shows its usage" },
      ],
    });
    const prompts = model.requests.filter(({ aside }) => !aside).map((request) => request.prompts.join("\n"));
    expect(prompts.find((prompt) => prompt.includes("Meet C2"))).toContain("sh greet.sh greets nobody");
    const trials = prompts.filter((prompt) => prompt.includes("loopx criterion verdict"));
    expect(trials.length).toBeGreaterThan(1);
    expect(trials.filter((prompt) => prompt.includes("Did it, and checked it"))).toEqual([]);
    await box.loopx("merge");
    expect(box.read("greet.sh")).toContain("Usage");
  },
  400_000,
);

test("a hopeless goal stops by itself, and asks", async () => {
  const futile = script('run echo "# $LOOPX_TODO_ID" >> greet.sh', REPORT);
  const { finished } = await planned(["claude", "codex"], futile);
  expect(finished).toMatchObject({
    code: 3,
    error_code: "criteria_unmet",
    counts: { work_done: 3 },
    criteria: [{ state: "met" }, { state: "failed" }],
    gates: [{ text: expect.stringContaining("1 of 2 met") }],
  });
}, 400_000);
