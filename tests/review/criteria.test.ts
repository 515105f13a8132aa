import { expect, test } from "vitest";
import { reportOfLast } from "../../src/capabilities/periodic-report/gather.js";
import { asPage } from "../../src/capabilities/periodic-report/page.js";
import { asMarkdown, asMessage, asText } from "../../src/capabilities/periodic-report/text.js";
import { reviewText } from "../../src/cli/review-text.js";
import { addCriterion } from "../../src/control/criteria/edit.js";
import { CRITERIA, criterionNamed } from "../../src/control/criteria/records.js";
import { giveVerdict } from "../../src/control/criteria/verdict.js";
import { rowsOf } from "../../src/launcher/projects/rows.js";
import { countsText } from "../../src/launcher/projects/words.js";
import { reviewWork } from "../../src/review/list.js";
import { visit } from "../tui/visit.js";
import { morning } from "./morning.js";

test("review, the report and merge count the criteria, and name those to look at", async () => {
  const { box, user, land } = await morning();
  await land("touch weeks.js");
  const before = await reportOfLast(user);
  expect([reviewText(await reviewWork(user), 80), asText(asMessage(before)), asPage(before)].join()).not.toMatch(
    /criteri/i,
  );

  for (const text of ["Plainly met", "Always true", "Help has <b>examples</b>", "Never judged"])
    await addCriterion(user, { text });
  for (const id of ["C1", "C2"]) await giveVerdict(user, { id, met: true, evidence: "Tried it" });
  await giveVerdict(user, { id: "C3", met: false, evidence: "<script>None shown" });
  await user.write(async (board) => {
    const criterion = await criterionNamed(board, "C2");
    await CRITERIA.put(board, criterion.id, { ...criterion, check: "true", baseline: "passed" });
  });

  const review = await reviewWork(user);
  expect(review.criteria).toMatchObject({ total: 4, met: 2, failed: 1, passed_before: 1 });
  const report = await reportOfLast(user);
  const local = asMessage(report, { local: true });
  for (const text of [reviewText(review, 120), asText(local), asMarkdown(local)]) {
    expect(text).toMatch(/2 of 4 met.*C3 Help has.*None shown.*C4 Never judged.*C2 Always true.*passed before/s);
    expect(text).not.toContain("Plainly met");
  }
  // A message for a provider leaves this machine.
  expect(asText(asMessage(report))).not.toContain("None shown");
  expect(asPage(report)).toMatch(/2 of 4 met.*None shown.*Plainly met/s);
  expect(asPage(report)).not.toMatch(/<script>|<b>examples/);
  expect((await rowsOf(user)).map(countsText)).toEqual([expect.stringContaining("2 of 4 met")]);

  const { press, sees } = await visit(user, { columns: 80, rows: 24 });
  await press("R");
  await sees("2 of 4 met", "Always true", /›.*#1 touch weeks.js/);
  await press("g");
  await sees(/Evidence +<script>None shown/);
  await press("M", "a");
  await sees("Criteria not met: C3 Help");

  const { stdout } = await box.run(["merge"]);
  expect(stdout).toMatch(/2 of 4 met. Not met: C3 Help.*\(failed\), C4 Never judged \(not judged yet\).*Merged 1/s);
});
