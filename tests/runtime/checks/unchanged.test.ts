import { expect, test } from "vitest";
import { answerGate } from "../../../src/control/gates/gates.js";
import { addTodo } from "../../../src/control/todos/add.js";
import { morning } from "../../review/morning.js";
import { scriptLane, shellLanes } from "../../support/lanes.js";

const NOTHING = 'loopx todo complete --no-change "It is there"';

/** A lane whose agent changes nothing. `turn` gives the checks that one more todo has run. */
async function idle({ validator = "true", lane = "" } = {}) {
  const team = await morning({
    team: scriptLane("bot", lane) + shellLanes(),
    validate: "suite",
    files: { ".gitignore": "built\n" },
    scripts: { bot: NOTHING, suite: `echo suite >> "$HOME/ran"; ${validator}`, own: 'echo own >> "$HOME/ran"; "$@"' },
  });
  const ran = `${team.box.home}/ran`;
  let count = 0;
  async function turn(more = {}, agent = "bot") {
    team.box.write(ran, "");
    const { todo_id } = await addTodo(team.user, { text: `Look ${++count}`, ...more });
    await team.work(agent);
    return { ...(await team.todo(todo_id)), ran: team.box.read(ran).split("\n").filter(Boolean).join(" ") };
  }
  return { ...team, turn };
}

test("a turn that changed nothing counts the pass of its commit, and runs only its own check", async () => {
  const { turn, box } = await idle({ validator: "touch built" });
  // The one run is the lane's trial, before it pays a model.
  expect(await turn()).toMatchObject({ status: "done", ran: "suite" });
  const output_tail = expect.stringContaining(`has passed on ${box.git("rev-parse", "--short=7", "main")}`);
  expect(await turn()).toMatchObject({
    status: "done",
    checked: true,
    checked_in: "check_tree",
    validation: { output_tail },
    ran: "",
  });
  expect(await turn({ validate: "own true" })).toMatchObject({
    validation: { commands: ["suite", "own true"] },
    ran: "own",
  });
  expect(await turn({ validate: "own test -e built" })).toMatchObject({ status: "done", ran: "own suite own" });
  expect(await turn({ repair: true })).toMatchObject({ status: "done", ran: "suite" });
  expect(await turn({ run: "true" }, "sh")).toMatchObject({ status: "done", ran: "suite" });
  expect(await turn({ validate: "own false" })).toMatchObject({ status: "open", attempts: 1 });
});

test("--no-change does not complete a todo on a red tip", async () => {
  const { turn, user, work, todo } = await idle({ validator: "false" });
  await turn();
  await answerGate(user, "2", { outcome: "approved" });
  await work("bot");
  expect(await todo(1)).toMatchObject({ status: "open", last_failure: { reason: "Validation failed: suite" } });
});

test("in a shared folder the validator runs for a task, and not for a plan", async () => {
  const { turn } = await idle({ lane: 'workspace = "shared"' });
  expect(await turn()).toMatchObject({ status: "done", checked: true, ran: "suite" });
  expect(await turn({ kind: "plan" })).toMatchObject({ status: "done", checked: false, proof: null, ran: "" });
});
