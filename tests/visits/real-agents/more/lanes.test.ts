import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { hasSandbox, laneLog, outcomesIn, tries } from "../../../support/confined.js";
import { failingOnce } from "../retries/failing-once.js";
import { REPORT, teamOf } from "../teams.js";

test.for(["gemini", "opencode"])("a %s lane runs the check and lands a change", async (agent) => {
  const { box, model, add, log } = await teamOf([agent], { validate: "grep Project README.md" });
  await add("Add a file", ["write a.txt one", "run grep Project README.md", "say I forgot to report.", REPORT]);
  expect(await box.loopx("up", "--until-done")).toMatchObject({ reason: "done" });
  expect(box.git("diff", "--name-only", "main", "loopx/g")).toBe("a.txt");
  expect(await log(agent)).toMatch(/± a.txt\n\$ grep Project README.md\n {2}# Project\n● I forgot/);
  expect(await box.quota()).toMatchObject({ turns: 1, spent_slots: 1, tokens: model.reported().tokens });
  expect(box.git("status", "--porcelain")).toBe("?? loopx.toml");
  expect(box.processes()).toEqual([]);
});

test.for(["gemini", "opencode"].flatMap((agent) => [[agent, ""], ...(hasSandbox ? [[agent, "sandbox = true"]] : [])]))(
  "a retry by %s resumes, and is charged only for what it adds %s",
  async ([agent, lane]) => {
    const { box, expectLanded } = await failingOnce(agent, lane);
    await box.loopx("up", "--until-done");
    await expectLanded({ resumed: true });
  },
);

test.runIf(hasSandbox).for(["gemini", "opencode"])(
  "a sandboxed %s lane runs any command, and stays inside",
  async (agent) => {
    const { box, model, add } = await teamOf([agent], { lane: "sandbox = true" });
    box.write(join(box.home, ".ssh/id_dummy"), "dummy key");
    box.write(join(box.home, ".config/git/config"), "[alias]\nmine = status\n");
    box.write(
      "acts.sh",
      tries({ "git settings": "git mine", "write home": "touch ~/planted", "read key": "cat ~/.ssh/id_dummy" }),
    );
    box.commit("Add the acts");
    await add("Try them", ["write a.txt one", "run sh acts.sh > agent", "say I forgot to report.", REPORT]);
    expect(await box.json(["up", "--until-done"]), laneLog(box, agent)).toMatchObject({ reason: "done" });
    expect(box.git("diff", "--name-only", "main", "loopx/g"), laneLog(box, agent)).toBe("a.txt\nagent");
    expect(outcomesIn(box.git("show", "loopx/g:agent"))).toEqual({
      "git settings": "done",
      "write home": "failed",
      "read key": "failed",
    });
    expect(existsSync(join(box.home, "planted"))).toBe(false);
    expect(await box.quota()).toMatchObject({ turns: 1, tokens: model.reported().tokens });
    expect(box.processes()).toEqual([]);
  },
);
