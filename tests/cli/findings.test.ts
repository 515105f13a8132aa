import { expect, onTestFinished, test } from "vitest";
import { openSession } from "../../src/control/session.js";
import { kernelName } from "../../src/workspace/history/log.js";
import { add } from "../control/steps.js";
import { fail, land } from "../support/findings.js";
import { latch, project, scriptLane, untilDone } from "../support/lanes.js";
import type { Sandbox } from "../support/sandbox.js";

const SECRET = { flags: [{ kind: "secret" as const, detail: "a token in keys" }], secret_files: ["keys"] };

async function personAt(box: Sandbox) {
  const user = await openSession({ cwd: box.project, env: box.env });
  onTestFinished(() => user.close());
  return user;
}

test("merge lists this goal's todos, flagged ones first", async () => {
  const box = await project();
  const user = await personAt(box);
  const commit = (kernel: string, id: number) => {
    box.commit(`Work\n\nLoopx-Kernel: ${kernel}\nLoopx-Todo: todo_${id}`);
    return box.git("rev-parse", "HEAD");
  };
  box.git("switch", "-qc", "loopx/g");
  await land(user, "Parse", { proof: "proven" }, commit(kernelName(user), 1));
  await land(user, "Log in", SECRET, commit(kernelName(user), 2));
  await add(user, "Not begun");
  commit("another/goal", 3);
  box.git("switch", "-q", "main");
  expect((await box.run(["merge", "--dry-run"])).stdout).toMatch(
    /2 todos, 1 flagged\n +#2 +proof pending +Log in\n +! secret: a token in keys\n +#1 +proven +Parse\n/,
  );
  expect((await box.run(["todo", "list"])).stdout).toMatch(/Parse \[proven\]\n.*Log in \[flagged: secret\]/);
  expect(await box.loopx("merge")).toMatchObject({
    todos: [{ todo_id: "todo_2", proof: null, flags: SECRET.flags }, { proof: "proven" }],
  });
});

test("no diff shows a secret file, whether its work is saved or is being retried", async () => {
  const box = await project({ team: scriptLane() });
  const user = await personAt(box);
  const id = await add(user, "Log in");
  box.write("keys", "hunter2\n");
  box.write("login", "saved edit\n");
  box.commit("Log in");
  box.git("update-ref", "refs/saved", "HEAD");
  box.git("reset", "-q", "--hard", "HEAD^");
  const expectDiff = async (args: string[], shown: string) => {
    const { stdout } = await box.run(args);
    expect(stdout).toMatch(/^Not shown, because of a secret: keys\n/);
    expect(stdout).toContain(shown);
    expect(stdout).not.toContain("hunter2");
  };
  await fail(user, id, "refs/saved", SECRET);
  await expectDiff(["todo", "diff", "1"], "+saved edit");

  const pause = latch(box, "retry");
  box.script("bot", `echo running edit > login; ${pause.wait}; exit 1`);
  await box.loopx("goal", "set", "--max-attempts", "2");
  const run = untilDone(box);
  await pause.reached();
  await expectDiff(["todo", "diff", "1"], "+running edit");
  await expectDiff(["lane", "diff", "bot"], "+running edit");
  pause.open();
  await run;
  await expectDiff(["todo", "diff", "1"], "+running edit");
  await expectDiff(["lane", "diff", "bot"], "+running edit");
});
