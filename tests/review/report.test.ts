import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { changesIn } from "../../src/capabilities/periodic-report/changes.js";
import { writeReport } from "../../src/capabilities/periodic-report/file-provider.js";
import { reportOfLast } from "../../src/capabilities/periodic-report/gather.js";
import { commitPages, webAddress } from "../../src/capabilities/periodic-report/links.js";
import { asPage } from "../../src/capabilities/periodic-report/page.js";
import { asMessage, asText } from "../../src/capabilities/periodic-report/text.js";
import type { Session } from "../../src/control/session.js";
import { reviewTodo } from "../../src/control/todos/review.js";
import { add } from "../control/steps.js";
import { night, usd } from "./night.js";

async function pageOf(user: Session, diffs = true) {
  const report = await reportOfLast(user);
  return asPage(report, await changesIn(user, report, { diffs }));
}

test("only work that has landed counts as landed, and bookkeeping is folded", async () => {
  const { user, land, deliver, leaveOnBranch } = await night();
  await deliver(await add(user, "Reviewed"), { to: "review", ref: "refs/saved" });
  await reviewTodo(user, "1", { approve: true });
  await land("todo_1");
  await leaveOnBranch(await add(user, "Proposed"), "https://example.invalid/pull/7");
  await leaveOnBranch(await add(user, "Kept"));
  const undone = await land(await add(user, "Undone"));
  await user.write((board) => board.emit([{ type: "work_reverted", todo_id: undone }]));
  await deliver(await add(user, "Needless"), { to: "in_place" }, { report: { no_change: "It works." } });
  await land(await add(user, "Update", { cadence_seconds: 9000 }));
  await deliver(await add(user, "Watch", { cadence_seconds: 9000 }), { to: "in_place" }, { usage: usd(1) });

  const report = await reportOfLast(user);
  expect(report.work.landed.map(({ text }) => text)).toEqual(["Update", "Reviewed"]);
  expect(report.work.unlanded.map(({ outcome }) => outcome)).toEqual([
    "no_change",
    "reverted",
    "own_branch",
    "pull_request",
  ]);
  expect(report.work.folded.map(({ text }) => text)).toContain("Watch");
  expect(report.board.at(-1)).toMatchObject({ title: "Done", count: 6, folded: 1 });
  // Scripts keep the meaning that they know.
  expect(report.counts).toMatchObject({ landed: 6, unlanded: 1 });
  expect(asMessage(report).summary).toMatch(/^2 landed, 1 pull request, 0 failed/);
  expect(await pageOf(user)).toContain('<a href="https://example.invalid/pull/7"');
});

test("the page has each account and diff, riskiest first, and a provider gets neither", async () => {
  const { user, land } = await night();
  const report = { evidence: "Added <b>. I could not test quoted_code().", last_message: "<i>Bye" };
  await land(await add(user, "Doubtful"), { report, files: { "<a>.js": "</pre><script>alert(1)</script>\n" } });
  const found = { flags: [{ kind: "secret" as const, detail: ".env" }], secret_files: [".env"] };
  await land(await add(user, "Leaky"), { found, files: { ".env": "WORD=hunter2\n", "b.js": "shown\n" } });
  await land(await add(user, "Large"), { files: { large: "a line of the large file\n".repeat(5000) } });

  const page = await pageOf(user);
  expect([...page.matchAll(/<li id="todo_(\d)"/g)].map(([, id]) => id)).toEqual(["2", "1", "3"]);
  expect(page).toContain("Added &#60;b&#62;.<mark> I could not test quoted_code().</mark>");
  expect(page).toContain('<span class="added">+&#60;/pre&#62;&#60;script&#62;');
  expect(page).toMatch(/Not shown, because of a secret: .env.*\+shown/s);
  expect(page).not.toMatch(/hunter2|<script|<i>Bye|<a>\.js/);
  expect(page).toMatch(/cut short here. All of it: <code>loopx todo diff 3/);
  expect(page.length).toBeLessThan(150_000);
  expect(await pageOf(user, false)).not.toContain("+shown");

  const gathered = await reportOfLast(user);
  const message = asMessage(gathered);
  expect(JSON.stringify(message)).toContain("1 caveat");
  expect(JSON.stringify(message)).not.toMatch(/quoted_code|alert|shown/);
  expect(asText(asMessage(gathered, { local: true }))).toContain("Caveats\n  #1 I could not test quoted_code().");
  const { location } = await writeReport(user, message);
  expect(readFileSync(location.replace(/md$/, "html"), "utf8")).toContain("+shown");
});

test("a commit is linked once the forge has it, and has no diff once the user has rewritten it", async () => {
  const { user, land, git } = await night();
  git("remote", "add", "origin", "https://me:hunter2@github.com/acme/app.git");
  await land(await add(user, "Pushed"), { files: { a: "kept\n" } });
  git("update-ref", "refs/remotes/origin/main", "loopx/g");
  await land(await add(user, "Amended"), { files: { b: "fine\n", c: "regretted\n" } });
  git("merge", "-q", "loopx/g");
  expect(await pageOf(user)).toContain("+regretted");
  git("rm", "-q", "c");
  git("commit", "-q", "--amend", "--no-edit");

  const page = await pageOf(user);
  expect(page.match(/https:[^"]*/g)).toEqual([`https://github.com/acme/app/commit/${git("rev-parse", "origin/main")}`]);
  expect(page).toContain("+kept");
  expect(page).not.toMatch(/regretted|hunter2/);
});

test.each([
  ["git@github.com:acme/app.git", "https://github.com/acme/app/commit/"],
  ["ssh://git@gitlab.com:22/acme/group/app", "https://gitlab.com/acme/group/app/-/commit/"],
  ["https://token@bitbucket.org/acme/app.git/?key=1", "https://bitbucket.org/acme/app/commits/"],
  ["https://github.com.example.invalid/acme/app", undefined],
  ["/srv/github.com/acme/app", undefined],
  ["", undefined],
])("the commits of the remote %j", (remote, pages) => {
  expect(commitPages(remote)).toBe(pages);
});

test("a pull request's address is linked only on the web, with no credential", () => {
  expect(webAddress("javascript:alert(1)")).toBeUndefined();
  expect(webAddress("https://me:word@example.invalid/pull/7?token=1")).toBe("https://example.invalid/pull/7");
});
