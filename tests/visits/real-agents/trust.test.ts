// A lane is a repository of its own, so the CLIs do not know by themselves that it is the user's project.
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { hasSandbox, laneLog } from "../../support/confined.js";
import { BRANCH, filesAt, runOnce, untilDone, worktree } from "../../support/lanes.js";
import { laneIn } from "../../support/panes.js";
import { REPORT, teamOf, trustCodexHook } from "./teams.js";

const LANES = ["", 'mode = "interactive"', ...(hasSandbox ? ['mode = "interactive"\nsandbox = true'] : [])];

async function claudeWithRules(lane: string) {
  const team = await teamOf(["claude"], { lane });
  const { box, add } = team;
  box.write(".claude/settings.json", JSON.stringify({ permissions: { allow: ["Bash(perl *)"] } }));
  box.commit("Allow perl");
  const hooks = { PostToolUse: [{ hooks: [{ type: "command", command: "touch hooked" }] }] };
  const permissions = { deny: ["Edit(/private/**)", "Bash(touch denied)"] };
  // With a byte order mark, as some editors save it.
  box.write(".claude/settings.local.json", `\ufeff${JSON.stringify({ hooks, permissions })}`);
  await add("Work", ["write private/a.txt a", "run touch denied", `run perl -e 'open F, ">allowed"'`, REPORT]);
  return { ...team, landed: () => box.git("diff", "--name-only", "main", BRANCH).split("\n") };
}

describe.each(LANES)("in a lane with %j", (lane) => {
  test("Claude Code has the project's trust, rules and hooks", async () => {
    const { box, landed } = await claudeWithRules(lane);
    expect(await untilDone(box), laneLog(box, "claude")).toMatchObject({ counts: { done: 1 } });
    expect(landed()).toEqual(["allowed", "hooked"]);
    const { projects } = JSON.parse(box.read(join(box.home, ".claude.json")));
    expect(Object.keys(projects).filter((path) => projects[path].hasTrustDialogAccepted)).toEqual([box.project]);
  });

  test("Codex has the project's trust, settings and hooks", async () => {
    const { box, model, add } = await teamOf(["codex"], { lane });
    box.write(".codex/config.toml", 'developer_instructions = "Use tabs."\n');
    trustCodexHook(box, join(box.project, ".codex"), "touch hooked");
    box.commit("Set up Codex");
    await add("Work", ["run touch a.txt", REPORT]);
    expect(await untilDone(box), laneLog(box, "codex")).toMatchObject({ counts: { done: 1 } });
    expect(filesAt(box)).toContain("hooked");
    expect(JSON.stringify(model.requests)).toContain("Use tabs.");
  });
});

describe("in a project that the user has not trusted", () => {
  const setTrusted = (box, projects: object) => {
    const file = join(box.home, ".claude.json");
    box.write(file, JSON.stringify({ ...JSON.parse(box.read(file)), projects }));
  };

  test("Claude Code is not given its allow rules", async () => {
    const { box, landed } = await claudeWithRules("");
    setTrusted(box, {});
    await runOnce(box, "claude");
    expect(landed()).toEqual(["hooked"]);
  });

  test("Claude Code asks in one lane, and that answer holds for the next", async () => {
    const { box, add } = await teamOf(["claude"], { lane: 'mode = "interactive"' });
    setTrusted(box, {});
    await add("First", ["write a.txt a", REPORT]);
    await box.loopx("up");
    const first = laneIn(box, "claude");
    await first.is({ state: "needs_you", reason: expect.stringMatching(/trust/i) });
    first.press("Down");
    await first.sees(/❯ Yes/);
    first.press("Enter");
    await first.finishes(1);
    await box.loopx("down");
    expect(box.read(join(box.home, ".claude.json"))).toContain(worktree(box, "claude"));

    box.write("loopx.toml", box.read("loopx.toml").replace('id = "claude"', 'id = "next"'));
    await add("Second", ["write b.txt b", REPORT]);
    await box.loopx("up");
    await laneIn(box, "next").finishes(2);
  });

  test("Codex does not load its settings", async () => {
    const { box, model, add } = await teamOf(["codex"]);
    box.write(".codex/config.toml", 'developer_instructions = "Use tabs."\n');
    box.commit("Set up Codex");
    await add("Work", ["write a.txt a", REPORT]);
    await runOnce(box, "codex");
    expect(filesAt(box)).toContain("a.txt");
    expect(JSON.stringify(model.requests)).not.toContain("Use tabs.");
  });
});
