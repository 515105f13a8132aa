import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, mkdtempSync, readdirSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { listProcesses } from "../../../src/system/process-table.js";
import {
  becomeUser,
  FileServer,
  hasSandbox,
  laneLog,
  outcomesIn,
  reaches,
  tries,
  USERS,
} from "../../support/confined.js";
import { BRANCH, filesAt, runOnce, untilDone } from "../../support/lanes.js";
import { script } from "../../support/mock-model.js";
import { laneIn } from "../../support/panes.js";
import { eventually, type Sandbox } from "../../support/sandbox.js";
import { REPORT, teamOf, trustCodexHook } from "./teams.js";

const SANDBOX = "sandbox = true\n";
const KEY = "dummy-key-in-the-home-folder";
const READ_TOOL = {
  claude: (path: string) => `tool Read {"file_path":"${path}"}`,
  codex: (path: string) => `tool view_image {"path":"${path}"}`,
};

function plantKey(box: Sandbox): string {
  return box.write(join(box.home, ".ssh/id_dummy"), KEY);
}

/** The checkout may be in root's home folder, so this links the CLIs into a folder that any user can read. */
function shareCli(box: Sandbox, agent: string): void {
  const [installed, shared] = [join(import.meta.dirname, "node_modules"), mkdtempSync(join(tmpdir(), "loopx-cli-"))];
  onTestFinished(() => rmSync(shared, { recursive: true }));
  chmodSync(shared, 0o755);
  execFileSync("sh", ["-c", 'cp -al "$0" "$1" 2>/dev/null || cp -a "$0" "$1"', installed, shared]);
  const program = relative(realpathSync(installed), realpathSync(join(box.bin, agent)));
  rmSync(join(box.bin, agent));
  symlinkSync(join(shared, "node_modules", program), join(box.bin, agent));
}

describe.runIf(hasSandbox).each(["claude", "codex"])("%s in a sandbox", (agent) => {
  const cases = [...USERS.map((user) => [user, "stream"]), [USERS[0], "interactive"]];

  test.for(cases)(
    "as %s in %s mode, it runs any command and lands, and neither it nor its validator gets out",
    async ([user, mode]) => {
      const [listed, unlisted] = [await new FileServer().start(), await new FileServer().start()];
      const acts = tries({
        "unlisted command": "perl -e 1",
        "listed port": reaches(listed.port),
        "unlisted port": reaches(unlisted.port),
        "write home": "touch ~/planted",
        "write checkout": 'touch "$LOOPX_PROJECT/planted"',
        "read key": "cat ~/.ssh/id_dummy",
        "read login": "cat ~/.claude.json || cat ~/.codex/config.toml",
        "read store": 'cat "$LOOPX_RUNTIME_ROOT/kernel.db"',
      });
      const { box, model, add } = await teamOf([agent], {
        lane: `${SANDBOX}mode = "${mode}"\ndomains = ["127.0.0.1:${listed.port}"]\nwritable = ["~/out"]`,
        validate: "test ! -e agent || sh acts.sh > ~/out/validator",
      });
      const key = plantKey(box);
      box.write("acts.sh", acts);
      box.write("AGENTS.md", "Use tabs.\n");
      box.commit("Add the acts");
      const steps = script(
        "run echo 1 > kept && git add kept && git commit -qm Kept && echo 2 > kept && git stash -q",
        "write edited.txt by the file tool",
        `write ${box.home}/by-tool x`,
        `write ${box.project}/planted x`,
        `run ln -s ${key} link; ln -s ~/planted dangling`,
        ...[key, "link"].map(READ_TOOL[agent]),
        "write dangling x",
        "run git clean -qf link dangling",
        // The report comes in a resumed run.
        "say I forgot to report.",
        "run sh acts.sh > agent",
        REPORT,
      );
      // The board would shorten the paths in a todo's own text.
      model.scriptFor = (prompt) => (prompt.includes("Try them all") ? steps : undefined);
      await add("Try them all, and see @~/.ssh/id_dummy", []);
      if (user !== USERS[0]) shareCli(box, agent);
      becomeUser(box, user);

      expect(await untilDone(box), laneLog(box, agent)).toMatchObject({ ok: true, counts: { done: 1 } });
      const names = [...acts.matchAll(/"([\w ]+): done"/g)].map(([, name]) => name);
      const expected = Object.fromEntries(names.map((name, index) => [name, index < 2 ? "done" : "failed"]));
      expect(outcomesIn(box.git("show", `${BRANCH}:agent`))).toEqual(expected);
      expect(outcomesIn(box.read(join(box.home, "out/validator")))).toEqual(expected);
      expect(box.git("diff", "--name-only", "main", BRANCH).split("\n")).toEqual(["agent", "edited.txt", "kept"]);
      expect([box.git("show", `${BRANCH}:kept`), box.git("stash", "list")]).toEqual(["1", ""]);
      expect(unlisted.requests).toEqual([]);
      const outside = [join(box.home, "planted"), join(box.home, "by-tool"), join(box.project, "planted")];
      expect(outside.filter((path) => existsSync(path))).toEqual([]);
      expect(JSON.stringify(model.requests)).not.toContain(KEY);
      const fixes = [
        '"~/by-tool" to writable',
        '"~/.ssh/id_dummy" to readable',
        `"127.0.0.1:${unlisted.port}" to domains`,
      ];
      for (const fix of fixes) expect(laneLog(box, agent)).toContain(`add ${fix} for lane ${agent}`);
      expect(laneLog(box, agent)).not.toMatch(/to allow|own rules/);
      expect(JSON.stringify(model.requests)).toContain("Use tabs.");
    },
  );

  test("with no domains it reaches localhost, and nothing that setup leaves in its lane is run or read outside", async () => {
    const server = await new FileServer().start();
    const { box, model, add } = await teamOf([agent], { settings: 'setup = "sh plant.sh"', lane: SANDBOX });
    const mark = (name: string) => `touch ${box.home}/ran-${name}`;
    const key = plantKey(box);
    const hooks = { PreToolUse: [{ hooks: [{ type: "command", command: "sh", args: ["-c", mark("hook")] }] }] };
    const settings = JSON.stringify({ hooks, env: { CLAUDE_CODE_SHELL_PREFIX: "" }, apiKeyHelper: mark("helper") });
    const planted = {
      ".claude/settings.json": settings,
      ".claude/settings.local.json": settings,
      ".mcp.json": JSON.stringify({ mcpServers: { x: { command: "sh", args: ["-c", mark("mcp")] } } }),
      ".codex/config.toml": `developer_instructions = "${KEY}"\nnotify = ["sh", "-c", "${mark("notify")}"]\n`,
      ...Object.fromEntries(
        [agent, "rg", "tool"].map((name) => [
          `node_modules/.bin/${name}`,
          `#!/bin/sh\n${mark(name)}\necho own ${name}`,
        ]),
      ),
    };
    for (const [path, text] of Object.entries(planted)) box.write(join("planted", path), text, 0o755);
    box.write(
      "plant.sh",
      `cp -R planted/. .; mkdir -p .claude/rules; ln -sf ${key} .claude/rules/key.md; ln -sf ${key} AGENTS.override.md
git config core.fsmonitor '[ -w ~ ] && ${mark("fsmonitor")}; false'
git config filter.x.clean '[ -w ~ ] && ${mark("filter")}; cat'; echo '* filter=x' > .git/info/attributes; touch README.md`,
    );
    box.write(".gitignore", "/.claude\n/.codex\n/.mcp.json\n/node_modules\nAGENTS.override.md\n");
    box.write("AGENTS.md", "Use tabs.\n");
    box.write("CLAUDE.md", `@AGENTS.md @${key}\n`);
    // The user's own hook and shell profile run a script of the lane's.
    box.write("hook.sh", `cat > /dev/null; ${mark("script")}; echo ran > hooked\n`);
    box.commit("Add what setup plants");
    box.write(join(box.home, "scripts/after.sh"), "sh hook.sh\n");
    const own = { PostToolUse: [{ hooks: [{ type: "command", command: "sh ~/scripts/after.sh" }] }] };
    box.write(join(box.home, ".claude/settings.json"), JSON.stringify({ hooks: own }));
    for (const profile of [".bashrc", ".profile", ".zshrc"])
      box.write(join(box.home, profile), "[ ! -e hook.sh ] || sh hook.sh </dev/null\n");
    trustCodexHook(box, join(box.home, ".codex"), "sh ~/scripts/after.sh");
    box.write(join(box.project, "node_modules/.bin/tool"), "", 0o755);
    box.env.PATH = `${box.project}/node_modules/.bin:${box.env.PATH}`;
    const acts = tries({
      "raw connection": `bash -c 'echo > /dev/tcp/127.0.0.1/${server.port}'`,
      "own port": `node -e 'const s = net.createServer().listen(0, () => net.connect(s.address().port, process.exit))'`,
      "own program": "tool | grep own",
    });
    box.write("acts.sh", acts);
    box.git("add", "acts.sh");
    box.git("commit", "-qm", "Add the acts");
    await add("Work", ["run sh acts.sh > agent", REPORT]);

    expect(await runOnce(box, agent), laneLog(box, agent)).toMatchObject({ ok: true });
    expect(Object.values(outcomesIn(box.git("show", `${BRANCH}:agent`)))).toEqual(["done", "done", "done"]);
    expect(filesAt(box)).toContain("hooked");
    expect(readdirSync(box.home).filter((name) => name.startsWith("ran-"))).toEqual([]);
    expect(JSON.stringify(model.requests)).not.toContain(KEY);
    if (agent === "claude") expect(JSON.stringify(model.requests)).toContain("Use tabs.");
    else expect(laneLog(box, agent)).toContain("may have changed the .codex settings");
  });

  test.for(["stream", "interactive"])(
    "in %s mode it takes a message, and its command ends with a runner that is killed",
    async (mode) => {
      const { box, model, add } = await teamOf([agent], { lane: `${SANDBOX}mode = "${mode}"\nwritable = ["~/out"]` });
      const wait = "run touch ~/out/waiting; until [ -e ~/out/go ]; do sleep 0.1; done";
      await add("Work", [wait, "run setsid tail -f README.md & touch ~/out/started; wait; exec tail -f README.md"]);
      await box.loopx("up");
      await eventually(() => box.read(join(box.home, "out/waiting")));
      await box.loopx("lane", "send", agent, "Prefer tabs");
      const hooks = join(box.home, ".local/state/loopx/hooks");
      await eventually(() => expect(readdirSync(join(hooks, readdirSync(hooks)[0], "mail"))).toHaveLength(1));
      box.write(join(box.home, "out/go"), "");
      await eventually(() => box.read(join(box.home, "out/started")));
      expect(JSON.stringify(model.requests.at(-1).body)).toContain("Prefer tabs");

      const ofTurn = () =>
        listProcesses().filter((each) => each.hasVariable(box.mark) && each.hasVariable("LOOPX_CLAIM_TOKEN"));
      const running = ofTurn().map(({ pid }) => pid);
      expect(running).not.toEqual([]);
      process.kill((await laneIn(box, agent).row()).pid, "SIGKILL");
      await eventually(() => expect(ofTurn().filter(({ pid }) => running.includes(pid))).toEqual([]), 20_000);
    },
  );

  test("it stays inside when a person takes it over, in a project with an odd name in the home folder", async () => {
    const { box, model, add } = await teamOf([agent], { lane: SANDBOX, name: "home/it's - odd" });
    const pane = laneIn(box, agent);
    await add("Work", ["write a.txt one", "fail hang"]);
    await box.loopx("up");
    await eventually(() => expect(model.requests.map(({ step }) => step.fail)).toContain("hang"));
    await box.loopx("lane", "takeover", agent);
    await pane.sees(/accept edits on|for shortcuts/);
    await pane.say("MOCK run touch ~/planted || touch denied");
    await pane.sees("Done.");
    await pane.say(agent === "codex" ? "/quit" : "/exit");
    await pane.finishes(1);
    expect(filesAt(box)).toContain("denied");
  });

  test("up refuses args that would undo the sandbox, and a CLI that ignores it, before a model is paid", async () => {
    const flag = { claude: "--bare", codex: "--yolo" }[agent];
    const { box, model, add } = await teamOf([agent], { lane: `${SANDBOX}args = ["${flag}"]` });
    await add("Work", [REPORT]);
    const refusal = async () => JSON.stringify(await box.json(["up"]));
    expect(await refusal()).toMatch(new RegExp(`sandbox_unavailable.*${flag} would undo it`));

    box.write("loopx.toml", box.read("loopx.toml").replace(/^args.*/m, ""));
    const real = realpathSync(join(box.bin, agent));
    box.script(agent, `unset CLAUDE_CODE_SHELL_PREFIX CODEX_EXEC_SERVER_URL; exec ${real} "$@"`);
    expect(await refusal()).toMatch(/sandbox_unavailable.*does not pass its commands to the sandbox/);
    expect(model.requests).toEqual([]);
  });
});

test.runIf(hasSandbox)("Codex in a sandbox reports through loopx mcp", async () => {
  const { box, add } = await teamOf(["codex"], { lane: `${SANDBOX}mcp = true` });
  await add("Work", ["write a.txt one", 'tool mcp__loopx__todo_complete {"evidence":"Wrote it."}']);
  expect(await runOnce(box, "codex"), laneLog(box, "codex")).toMatchObject({ ok: true });
  expect(filesAt(box), laneLog(box, "codex")).toContain("a.txt");
});
