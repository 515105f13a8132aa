import { expect, onTestFinished, test, vi } from "vitest";
import { greet } from "../../../src/tui/review/greeting.js";
import { land } from "../../support/findings.js";
import { board, visit } from "../visit.js";

test("the line on what happened stays until a key, and only a key counts as a look", async () => {
  const { user } = await board();
  const open = async () => {
    const opened = await visit(user);
    await greet(opened.dashboard);
    return opened;
  };
  await land(user, "Parse", {});
  await open();
  const { dashboard, press, screen, sees } = await open();
  expect(screen()).toMatch(/So far: 1 landed {2}R to review\n.*q quit/);
  await press("j");
  expect(screen()).not.toContain("So far");
  await land(user, "Print", {});
  await sees("#2 Print");
  await press("q");
  await dashboard.close();
  expect((await open()).screen()).not.toContain("R to review");
});

test("a dashboard that was left open says what has happened since the last key", async () => {
  const { user } = await board();
  const { dashboard, press, sees } = await visit(user);
  await greet(dashboard);
  await press("j");
  vi.setSystemTime(Date.now() + 3_600_000);
  onTestFinished(() => void vi.useRealTimers());
  await land(user, "Parse", { flags: [{ kind: "flaky", detail: "make test" }] });
  await sees(/Since you looked .* ago: 1 landed \(1 flagged\)/);
});
