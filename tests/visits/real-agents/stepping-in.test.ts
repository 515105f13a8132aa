import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { script, TOKENS_PER_REPLY } from "../../support/mock-model.js";
import { laneIn } from "../../support/panes.js";
import { withRealAgents } from "../../support/real-agents.js";
import { eventually, Sandbox } from "../../support/sandbox.js";
import { REPORT, teamOf } from "./teams.js";

const asked = (model, found) => eventually(() => expect(model.requests.some(({ step }) => found(step))).toBe(true));

describe.each(["claude", "codex"])("a streaming lane of %s", (agent) => {
  const quit = agent === "codex" ? "/quit" : "/exit";

  test("is taken over in the same conversation, and leaving hands the work back for validation", async () => {
    const { box, model, add } = await teamOf([agent], { validate: "test ! -e a.txt || test -e b.txt" });
    const pane = laneIn(box, agent);
    await add("The original todo", ["write a.txt from the agent", "fail hang"]);
    await box.loopx("up");
    await asked(model, ({ fail }) => fail === "hang");
    expect(await box.loopx("lane", "takeover", agent)).toMatchObject({ todo_id: "todo_1", pane_id: pane.pane() });
    await pane.sees(/accept edits on|for shortcuts/);
    await pane.is({ state: "working", reason: expect.stringContaining("taken over") });
    await pane.say("MOCK write b.txt from the person");
    await pane.sees("Done.");
    const last = model.requests.findLast(({ aside }) => !aside);
    expect(last.prompts.join()).toContain("The original todo");
    expect(last.results).toHaveLength(2);
    expect(await box.todo(1)).toMatchObject({ status: "open", claimed_by: agent });

    await pane.say(quit);
    await pane.finishes(1);
    expect(box.git("show", "loopx/g:a.txt", "loopx/g:b.txt")).toBe("from the agent\nfrom the person");
    const replies = model.requests.filter(({ aside, answered }) => answered && !aside).length;
    expect(await box.quota()).toMatchObject({ spent_slots: 1, tokens: replies * TOKENS_PER_REPLY });
  });

  test("goes on by itself when it is given back, or left with nothing changed", async () => {
    const { box, model, add } = await teamOf([agent]);
    const pane = laneIn(box, agent);
    let next = script("run git log", "fail hang");
    model.scriptFor = (prompt) => (prompt.includes("handed the todo back") ? next : undefined);
    const takeOverAtHang = async (count: number) => {
      await eventually(() => expect(model.requests.filter(({ step }) => step.fail)).toHaveLength(count));
      await box.loopx("lane", "takeover", agent);
      await pane.sees(/accept edits on|for shortcuts/);
    };
    await add("Work", ["run git status", "fail hang"]);
    await box.loopx("up");
    await takeOverAtHang(1);
    await box.loopx("lane", "takeover", agent, "--give-back");
    await takeOverAtHang(2);
    next = script("write a.txt on", REPORT);
    await pane.say(quit);
    await pane.finishes(1);
    expect(await box.todo(1)).toMatchObject({ attempts: 0, evidence: "Did it, and checked it." });
  });

  test("after /clear in a takeover is told its todo again, and a crash loses none of its spending", async () => {
    const { box, model, add, lane } = await teamOf([agent]);
    const pane = laneIn(box, agent);
    model.scriptFor = (prompt) => (prompt.includes("handed the todo back") ? script("fail hang") : undefined);
    await add("The original todo", ["run git status", "run git log", "fail hang"]);
    await box.loopx("up");
    await asked(model, ({ fail }) => fail === "hang");
    await box.loopx("lane", "takeover", agent);
    await pane.sees(/accept edits on|for shortcuts/);
    await pane.sees("git log");
    await pane.say("/clear");
    await eventually(() => expect(pane.screen()).not.toContain("git log"));
    await pane.sees(/accept edits on|for shortcuts/);
    await pane.say("MOCK say Afresh.");
    await pane.sees(/(?<!say )Afresh\./);
    await box.loopx("lane", "takeover", agent, "--give-back");
    await eventually(() => expect(model.requests.filter(({ step }) => step.fail)).toHaveLength(2));
    expect(model.requests.at(-1).prompts.at(-1)).toContain("The original todo");

    await box.loopx("goal", "pause");
    process.kill((await lane(agent)).pid, "SIGKILL");
    await eventually(async () => expect((await box.todo(1)).claimed_by).toBeNull());
    await box.loopx("down");
    expect((await box.quota()).tokens).toBe(3 * TOKENS_PER_REPLY);
  });

  test("is given a message at its next step, and one that comes later before its work lands", async () => {
    const { box, model, add } = await teamOf([agent], { lane: 'allow = ["sh wait.sh"]' });
    const pane = laneIn(box, agent);
    box.write("wait.sh", `while [ ! -e ${join(box.folder, "go")} ]; do sleep 0.1; done\n`);
    box.commit("Add a way to wait");
    await add("Work", ["run sh wait.sh", "write a.txt first", REPORT]);
    await box.loopx("up");
    await asked(model, ({ run }) => run === "sh wait.sh");
    await box.loopx("lane", "send", "all", "Prefer tabs");
    // Too long for a hook, so it waits for the agent to stop.
    await box.loopx("lane", "send", agent, `${"padding ".repeat(1000)}\n${script("write b.txt late")}`);
    await eventually(() => expect(pane.border()).toContain("2 messages queued"));
    box.write(join(box.folder, "go"), "");
    await pane.finishes(1);

    const mentions = ({ body }) => JSON.stringify(body).split("Prefer tabs").length - 1;
    expect(mentions(model.requests.find(({ step }) => step.path === "a.txt"))).toBe(1);
    expect(mentions(model.requests.at(-1))).toBe(1);
    expect(box.git("show", "loopx/g:b.txt")).toBe("late");
    await pane.is({ queued_messages: 0 });
  });
});

test("a denied command notifies the user once, outlasts down, and runs once it is allowed", async () => {
  const settings = `notify = ["sh", "-c", 'echo "$1" >> "$HOME/notified"', "sh", "{message}"]`;
  const { box, add } = await teamOf(["claude"], { settings });
  const pane = laneIn(box, "claude");
  await add("Work", ["run make lint", "run make lint --fix", "write a.txt first", REPORT]);
  await box.loopx("up");
  await pane.finishes(1);
  await pane.is({ state: "idle", notice: expect.stringContaining('add "make lint *" to allow') });
  await eventually(() => expect(pane.border()).toContain('"make lint *"'));
  await eventually(() => expect(box.read(join(box.home, "notified"))).toMatch(/^loopx g: claude: Denied.*\n$/));

  await box.loopx("down");
  expect((await box.loopx("status")).denied.entries).toMatchObject([{ entry: "make lint *", count: 2 }]);
  await box.loopx("up");
  expect(await box.loopx("lane", "allow", "--all")).toMatchObject({ file: "loopx.toml", reloaded: ["claude"] });
  box.script("make", "touch linted");
  await add("More", ["run make lint", REPORT]);
  await pane.finishes(2);
  expect(box.git("ls-tree", "--name-only", "loopx/g")).toContain("linted");
  expect((await box.loopx("status")).denied).toBeNull();
});

test("Codex reports through MCP, with no write access to the store's folder", async () => {
  const { box, model, add } = await teamOf(["codex"], { lane: "mcp = true" });
  const report = { evidence: "Through MCP", successors: [{ text: "Later", for_role: "nobody" }] };
  await add("Work", [
    "write a.txt first",
    'run touch "$LOOPX_RUNTIME_ROOT/written"',
    `tool mcp__loopx__todo_complete ${JSON.stringify(report)}`,
  ]);
  expect(await box.loopx("turn", "run-once", "--agent-id", "codex")).toMatchObject({ status: "committed" });
  expect(model.requests.at(-1).results[1]).toContain("Read-only file system");
  expect(await box.todo(1)).toMatchObject({ status: "done", evidence: "Through MCP" });
  expect(await box.todo(2)).toMatchObject({ text: "Later" });
});

test.each([[["claude", "codex"]], [["claude"]], [["codex"]]])(
  "the planner team, with %s, goes from an objective alone to reviewed, landed work",
  async (agents) => {
    const box = new Sandbox();
    const model = await withRealAgents(box, ...agents);
    model.scriptFor = (prompt) => {
      const reviewed = /loopx todo review (\d+) --approve/.exec(prompt)?.[1];
      if (reviewed) {
        const verdict = prompt.includes("+helo") ? '--request-changes "Spell it right"' : "--approve";
        return script(`run loopx todo review ${reviewed} ${verdict}`);
      }
      if (/Your todo: #\d+\nPlan the objective/.test(prompt))
        return script('run loopx todo add "Write hello"', 'run loopx todo add "Write bye"', REPORT);
      if (/Your todo: #\d+\nPlan what/.test(prompt)) return script('run loopx todo complete --no-change "It is met"');
      if (/Write hello.*## Notes.*Spell it right/s.test(prompt))
        return script("run git rm -qf --ignore-unmatch hello.txt", "write hello.txt hello", REPORT);
      const word = /Your todo: #\d+\nWrite (\w+)/.exec(prompt)?.[1];
      return word && script(`write ${word}.txt ${word.replace("ll", "l")}`, REPORT);
    };
    await box.loopx(
      "connect",
      "--goal-id",
      "g",
      "--objective",
      "Greet and take leave",
      "--validate",
      "test -e README.md",
    );
    expect(await box.loopx("up", "--preset", "planner", "--until-done")).toMatchObject({ reason: "done" });

    expect(box.git("show", "loopx/g:hello.txt", "loopx/g:bye.txt")).toBe("hello\nbye");
    const { todos } = await box.loopx("todo", "list", "--status", "done");
    const verdicts = todos.filter(({ for_role }) => for_role === "reviewer").map(({ evidence }) => evidence);
    expect(verdicts.sort()).toEqual(["Approved.", "Approved.", "Changes requested: Spell it right"]);
  },
);
