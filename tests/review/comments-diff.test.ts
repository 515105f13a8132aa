import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openSession } from "../../src/control/session.js";
import { parsePatch } from "../../src/kernel/history/patch.js";
import { findPlace, parsePlace } from "../../src/review/feedback/place.js";
import { guarded } from "../support/guarded.js";
import { BRANCH, runOnce, shellLanes } from "../support/lanes.js";
import { Sandbox } from "../support/sandbox.js";

const numbered = (count: number) => Array.from({ length: count }, (_, index) => `line ${index + 1}\n`).join("");

/** Each changed line, as `PATH:NUMBER±TEXT`. */
function changesIn(patch: string): string[] {
  return parsePatch(patch).files.flatMap(({ path, hunks }) =>
    hunks
      .flatMap(({ lines }) => lines)
      .flatMap((row) =>
        row.sign === " " ? [] : `${path}:${row.sign === "+" ? row.new : row.old}${row.sign}${row.raw}`,
      ),
  );
}

test("lines are found in files with odd names, moved files, and code that looks like a diff", () => {
  const odd = 'a b/"é" b/x.txt';
  const box = new Sandbox({ files: { [odd]: "-- one\n\nend\n", "old name": numbered(30), long: "" } });
  box.write(odd, "++ one\n\nend\n");
  box.git("mv", "old name", "nëw name");
  box.write("nëw name", numbered(30).replace("line 2\n", "two\n").replace("line 29\n", "many\n"));
  box.write("long", numbered(200));
  box.git("add", "-A");
  const { files } = parsePatch(box.git("-c", "diff.suppressBlankEmpty=true", "diff", "--cached", "--find-renames"));
  const at = (text: string, side?: "old") => {
    const place = parsePlace(text);
    return findPlace("todo_1", files, [String(place.file)], { ...place, side });
  };
  expect(at(`${odd}:3`).quote).toBe("  1 +++ one\n  2\n> 3  end");
  expect(at(`${odd}:1`, "old").quote).toMatch(/^> 1 --- one\n {4}\+\+\+ one/);
  expect(at("old name:2-29")).toMatchObject({ file: "nëw name", quote: expect.stringMatching(/line 5\n…\n> 26/) });
  expect(() => at("nëw name:15")).toThrow(
    expect.objectContaining({ hint: expect.stringContaining("lines 1-5, 26-30") }),
  );
  expect(at("long:1-200").quote).toMatch(/line 30\n… 140 more lines\n> 171 /);
});

test("a todo's diff has all of its commits and no other's, through a carry, a revert and a second version", async () => {
  const { box, act, turn } = await guarded({ files: { list: numbered(20) }, lanes: shellLanes() });
  const diff = async () => changesIn((await box.loopx("todo", "diff", "1")).diff);
  await box.loopx("todo", "add", "Edit the list");
  act("sed -i 's/line 10/ten/' list; loopx todo update --evidence Half");
  await turn();
  await box.loopx("todo", "add", "Other", "--run", "sed -i '1i top' list; echo x > other");
  await runOnce(box);
  act("sed -i 's/line 20/twenty/' list; loopx todo complete --evidence 'All of it'");
  await turn();
  const whole = ["list:11-line 10", "list:11+ten", "list:21-line 20", "list:21+twenty"];
  expect(await diff()).toEqual(whole);

  const session = await openSession({ project: box.project, env: box.env });
  onTestFinished(() => session.close());
  box.write("list", numbered(20).replace("line 5\n", ""));
  box.commit("Mine");
  box.git("rebase", "main", BRANCH);
  box.git("switch", "main");
  const todo_id = "todo_1";
  await session.write((board) => board.emit([{ type: "work_carried", todo_id, commit: box.git("rev-parse", BRANCH) }]));
  const carried = ["list:10-line 10", "list:10+ten", "list:20-line 20", "list:20+twenty"];
  expect(await diff()).toEqual(carried);

  box.git("branch", "--force", BRANCH, "main");
  await session.write((board) =>
    board.emit([
      { type: "work_reverted", todo_id },
      { type: "todo_reopened", todo_id, fresh_attempts: true },
    ]),
  );
  expect(await diff()).toEqual(carried);
  act("echo again > second");
  await turn();
  const prompt = box.read(join(box.home, "prompt"));
  expect(prompt).toMatch(/An earlier version was taken back[\s\S]*account: All of it[\s\S]*\+ten[\s\S]*\+twenty/);
  expect(prompt).not.toContain("Progress so far");
  expect(await diff()).toEqual(["second:1+again"]);
});

test("saved work's diff has nothing of a base that was rewritten under it", async () => {
  const { box, attempt } = await guarded({ validate: "test ! -e new" });
  box.write("oops", "removed since\n");
  box.commit("Oops");
  await attempt("Fail", "echo 1 > new", { keep: true });
  box.git("branch", "--force", BRANCH, "main^");
  expect(changesIn((await box.loopx("todo", "diff", "1")).diff)).toEqual(["new:1+1"]);
});
