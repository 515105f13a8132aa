import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { hasSandbox } from "../../../support/confined.js";
import { runOnce, untilDone } from "../../../support/lanes.js";
import { script } from "../../../support/mock-model.js";
import { eventually } from "../../../support/sandbox.js";
import { REPORT, teamOf } from "../teams.js";
import { failingOnce } from "./failing-once.js";

const LOGS = { codex: ".codex/sessions", claude: ".claude/projects" };
const INTERACTIVE = 'mode = "interactive"';

describe.each(["codex", "claude"])("a retry by %s", (agent) => {
  test.for([
    ["in the same runner", ""],
    ["in its TUI", INTERACTIVE],
    ...(hasSandbox ? [["in the sandbox", "sandbox = true"]] : []),
  ])("resumes %s, and is charged only for what it adds", async ([, lane]) => {
    const { box, expectLanded } = await failingOnce(agent, lane);
    // Under a cap, Claude Code is told its share, which must not be measured against the whole conversation.
    if (agent === "claude") await box.loopx("quota", "set", "--max-usd", "0.04");
    await untilDone(box);
    await expectLanded({ resumed: true });
  });

  test("resumes in its own lane after down and up", async () => {
    const { box, expectLanded } = await failingOnce(agent, "count = 2");
    await box.loopx("quota", "set", "--max-turns", "1");
    await box.loopx("up");
    await eventually(async () => expect(await box.todo(1)).toMatchObject({ attempts: 1 }));
    await box.loopx("down");
    const [{ agent: author }] = (await box.loopx("todo", "show", "1")).turns;
    await box.loopx("quota", "set", "--max-turns", "10");
    await untilDone(box);
    await expectLanded({ resumed: true });
    expect((await box.todo(1)).completed_by).toBe(author);
  });

  test("resumes in another lane's folder", async () => {
    const { box, expectLanded } = await failingOnce(agent, "count = 2");
    for (const lane of [1, 2]) await runOnce(box, `${agent}-${lane}`);
    await expectLanded({ resumed: true });
  });

  test.for(["", INTERACTIVE])("starts anew within its turn if the conversation was deleted %s", async (lane) => {
    const { box, expectLanded } = await failingOnce(agent, lane);
    await runOnce(box, agent);
    rmSync(join(box.home, LOGS[agent]), { recursive: true });
    await untilDone(box);
    await expectLanded({ resumed: false });
  });

  test("goes on after its runner was killed in the middle of a turn", async () => {
    const { box, model, add } = await teamOf([agent]);
    model.scriptFor = (prompt) => (prompt.includes("Go on with #1") ? script(REPORT) : undefined);
    await add("Add a.txt", ["write a.txt one", "fail hang"]);
    const runner = box.start(["turn", "run-once", "--agent-id", agent]);
    await eventually(() => expect(model.requests.at(-1)?.step.fail).toBe("hang"));
    await eventually(async () => expect((await box.quota()).tokens).toBe(model.reported().tokens));
    runner.kill("SIGKILL");
    await eventually(() => expect(box.processes()).toEqual([]));
    expect(await untilDone(box)).toMatchObject({ reason: "done" });
    expect(model.requests.at(-1).prompts.join()).toMatch(/write a\.txt one[\s\S]*Go on with #1/);
    expect(await box.quota()).toMatchObject({ tokens: model.reported().tokens });
  });
});

test("an author and its reviewer each go on in their own conversation", async () => {
  const { box, model, add } = await teamOf(["claude", "codex"]);
  await box.loopx("goal", "set", "--review", "codex");
  model.scriptFor = (prompt) => {
    if (prompt.includes("Go on with #1")) return script("write b.txt two", REPORT);
    if (prompt.includes("Go on with #2")) return script('run loopx todo review 1 --request-changes "Add b.txt"');
    if (prompt.includes("Since the last review")) return script("run loopx todo review 1 --approve");
    return prompt.includes("The work to review") ? script('run loopx gate add "Is one file enough?"') : undefined;
  };
  await add("Add files", ["write a.txt one", REPORT], "--assign", "claude");
  for (const lane of ["claude", "codex"]) await runOnce(box, lane);
  await box.loopx("gate", "reject", "3", "--note", "There must be two");
  expect(await untilDone(box)).toMatchObject({ reason: "done" });
  expect(box.git("diff", "--name-only", "main", "loopx/g")).toBe("a.txt\nb.txt");
  const given = (text: string) => model.requests.find(({ prompts }) => prompts.join().includes(text)).prompts.join();
  expect(given("Go on with #2")).toMatch(/The work to review[\s\S]*Go on with #2[\s\S]*There must be two/);
  expect(given("Go on with #1")).toMatch(/write a\.txt one[\s\S]*Go on with #1[\s\S]*Add b\.txt/);
  expect(given("Since the last review")).not.toContain("Go on with");
  expect(await box.quota()).toMatchObject({ tokens: model.reported().tokens });
});
