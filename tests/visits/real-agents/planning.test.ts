import { expect, test } from "vitest";
import { script } from "../../support/mock-model.js";
import { teamOf } from "./teams.js";

const CHECK = `node server.js & sleep 1; curl -s "localhost:$PORT/a?b=1" | grep -q 'ok' && kill $! # \`done\` $(true)`;
const PLAN = {
  criteria: [{ id: "a", text: "It's up", check: CHECK }],
  todos: [
    {
      id: "one",
      text: "Write the server",
      detail: "# Steps\n1. Listen",
      write_scopes: ["{src,test}/**"],
      criteria: ["a"],
    },
    { text: "Explain it", after: ["one"] },
  ],
};
const submit = (plan: object) => `run loopx plan --submit '${JSON.stringify(plan).replaceAll("'", "\\u0027")}'`;

test.each([
  ["claude", ""],
  ["codex", ""],
  ["claude", "sandbox = true"],
  ["codex", "sandbox = true"],
  ["codex", "mcp = true"],
])(
  "%s with %j hands in a whole plan as its prompt says, after a refusal",
  async (agent, lane) => {
    const { box, model } = await teamOf([agent], { lane });
    const handIn = (plan: object) =>
      lane.includes("mcp") ? `tool mcp__loopx__plan_submit ${JSON.stringify(plan)}` : submit(plan);
    const steps = script(
      handIn({ todos: [{ text: "Test it", for_role: "tester" }] }),
      handIn(PLAN),
      "run loopx plan --edit",
      lane.includes("mcp")
        ? 'tool mcp__loopx__todo_complete {"evidence":"A server"}'
        : 'run loopx todo complete --evidence "A server"',
    );
    model.scriptFor = (prompt) => (prompt.includes("## What planning is") ? steps : undefined);
    await box.loopx("plan", "A server");
    expect(await box.json(["up", "--until-done", "--timeout-seconds", "100"])).toMatchObject({
      reason: "needs_person",
      plans: [
        {
          criteria: [{ text: "It's up", check: CHECK }],
          todos: [{ detail: "# Steps\n1. Listen", write_scopes: ["{src,test}/**"] }, { after: ["todo_2"] }],
        },
      ],
    });
    const results = model.requests.flatMap(({ results }) => results).join("\n");
    expect(results).toContain("No lane has the role tester");
    expect(results).toContain("An agent cannot open a plan in an editor");
  },
  200_000,
);
