import { expect } from "vitest";
import { laneLog } from "../../../support/confined.js";
import { script, TOKENS_PER_REPLY } from "../../../support/mock-model.js";
import { teamOf } from "../teams.js";

/** What Claude Code charges for its default model. */
const USD_PER_REPLY = 0.00504;
const report = (evidence: string) => `run loopx todo complete --evidence "${evidence}"`;

/** A team whose one todo fails its check at the first attempt, and passes at any later one. */
export async function failingOnce(agent: string, lane = "") {
  const team = await teamOf([agent], { lane, validate: "! grep wrong a.txt" });
  const { box, model } = team;
  model.scriptFor = (prompt) => {
    if (prompt.includes("This is attempt")) return script("write b.txt fix", "run sh fix.sh", report("Put it right."));
    return prompt.includes("The first detail") ? script("write a.txt wrong", report("Added a.txt.")) : undefined;
  };
  box.write("loopx.toml", `${box.read("loopx.toml")}allow = ["sh fix.sh"]\n`);
  box.write("fix.sh", "echo right > a.txt\n");
  box.commit("Add the fix");
  await box.loopx("todo", "add", "Add a.txt", "--detail", "The first detail");
  const steps = () => model.requests.filter(({ aside }) => !aside);
  return {
    ...team,
    steps,
    /** It landed at the second attempt, and each turn was charged its own three or four replies. */
    async expectLanded({ resumed }: { resumed: boolean }) {
      const log = laneLog(box, (await box.todo(1)).completed_by ?? agent);
      expect(await box.todo(1), log).toMatchObject({ status: "done", attempts: 1, setbacks: 0 });
      const { prompts } = steps().at(-1);
      const retry = prompts.findLast((each) => each.includes("This is attempt"));
      expect(
        prompts.filter((each) => each.includes("The first detail")),
        log,
      ).toHaveLength(1);
      expect(retry.includes("The first detail"), log).toBe(!resumed);
      expect(box.git("log", "-1", "--format=%b", "loopx/g")).toMatch(/Added a\.txt\.[\s\S]*Put it right\./);
      const answered = steps().filter((each) => each.answered).length;
      const { tokens, cost_usd } = await box.quota();
      expect([answered, tokens], log).toEqual([7, 7 * TOKENS_PER_REPLY]);
      if (agent === "claude") expect(cost_usd).toBeCloseTo(7 * USD_PER_REPLY, 5);
    },
  };
}
