// A board on which a planner's turn is played with no runner and no agent.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { workerOf } from "../../src/config/team.js";
import { takeClaim } from "../../src/control/claims/claims.js";
import { completeWork } from "../../src/control/completion/complete.js";
import { pageText } from "../../src/control/plan/page.js";
import { parsePlan } from "../../src/control/plan/parse.js";
import { type PlanInput, requestPlan } from "../../src/control/plan/request.js";
import { trustConfinedCommands } from "../../src/control/plan/staged.js";
import { showPlan, submitPlan } from "../../src/control/plan/submit.js";
import type { Session } from "../../src/control/session.js";
import { openKernel } from "../support/kernel.js";

export const lane = (id: string, more = "") =>
  `[[lane]]\nid = "${id}"\nagent = "claude"\nworkspace = "shared"\n${more}\n`;

/** Todos 2, 3 and 4 in a chain, behind gate 5. */
export const PLAN = {
  criteria: [
    { id: "csv", text: "It exports CSV", check: "./app --csv | grep -q ," },
    { id: "help", text: "The help says how" },
  ],
  todos: [
    { id: "a", text: "Write rows", write_scopes: ["src/rows.js"], criteria: ["csv"], validate: "node rows.js" },
    { id: "b", text: "Add the flag", after: ["a"], criteria: ["csv"], detail: "In cli.js.\nIt's `--csv`." },
    { id: "c", text: "Explain it", after: ["b"], criteria: ["help"] },
  ],
};

export const submit = (session: Session, plan: object) => submitPlan(session, parsePlan("plan", JSON.stringify(plan)));

export async function planningBoard(lanes = lane("bot")) {
  const kernel = await openKernel();
  const { user, root, agent } = kernel;
  writeFileSync(join(root, "loopx.toml"), lanes);
  const team = await user.team();
  /** Takes a todo as a runner does. `end` is what the runner does once its agent has reported. */
  const turnOn = async (todo_id: string) => {
    const [worker] = team.lanes.map(workerOf);
    const runner = agent(worker.id);
    const { claim } = await runner.write(async (board) =>
      takeClaim(board, await board.todo(todo_id), worker, { supervised: true }),
    );
    const planner = user.with({ actor: { id: worker.id, turn: { todo_id, token: claim.token } } });
    const end = (usage?: { tokens: number; cost_usd?: number }) =>
      planner.write(async (board) => {
        const held = await board.callersTurn();
        if (held?.plan?.yes) await trustConfinedCommands(board, team, held);
        const report = { kind: "done" as const, evidence: "Three steps" };
        await completeWork(board, await board.todo(todo_id), { report, usage, delivery: { to: "in_place" } });
      });
    return { planner, end };
  };
  const planning = async (input: PlanInput = {}) =>
    turnOn((await requestPlan(user, { text: "Export CSV", ...input })).todo_id);
  const planned = async (plan: object = PLAN, input?: PlanInput) => {
    const { planner, end } = await planning(input);
    await submit(planner, plan);
    await end();
  };
  const page = async () => pageText(await showPlan(user));
  const order = async () => (await showPlan(user)).todos.map(({ text, after }) => [text, ...after].join(" "));
  return { ...kernel, turnOn, planning, planned, page, order };
}
