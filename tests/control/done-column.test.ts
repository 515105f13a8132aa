import { expect, test } from "vitest";
import { verifyState } from "../../src/control/admin/replay.js";
import type { Session } from "../../src/control/session.js";
import { cancelTodo, retryTodo } from "../../src/control/todos/edit.js";
import { listTodos } from "../../src/control/todos/list.js";
import { reviewTodo } from "../../src/control/todos/review.js";
import { type ColumnsQuery, columnViews } from "../../src/control/views/columns.js";
import { status } from "../../src/control/views/status.js";
import { deliver, land } from "../support/findings.js";
import { openKernel } from "../support/kernel.js";
import { add } from "./steps.js";

async function doneColumn(user: Session, query: Partial<ColumnsQuery> = {}) {
  const { done } = await user.read((board) => columnViews(board, { reach: 9, ...query }, { workers: [], claimed: [] }));
  return { ...done, ids: done.cards.map(({ todo_id }) => Number(todo_id.slice(5))) };
}

test("the Done column counts work, and what it folds can still be found", async () => {
  const { user } = await openKernel();
  await land(user, "Parse", {});
  await deliver(user, "Greet", {}, { to: "review", ref: "refs/saved" });
  await reviewTodo(user, "2", { approve: true });
  await deliver(
    user,
    "Propose",
    {},
    { to: "own_branch", branch: "b", commit: "c", pull_request: "https://x.invalid/1" },
  );
  await cancelTodo(user, await add(user, "Watch", { cadence_seconds: 60 }));
  await user.write((board) => board.emit([{ type: "work_reverted", todo_id: "todo_1" }]));

  const done = await doneColumn(user);
  expect(done).toMatchObject({ count: 2, folded: 2, ids: [4, 1] });
  expect(done.cards).toMatchObject([{ pull_request: "https://x.invalid/1", reverted: false }, { reverted: true }]);
  expect((await doneColumn(user, { filter: "review" })).ids).toEqual([3]);
  expect((await doneColumn(user, { filter: "monitor" })).ids).toEqual([5]);
  expect((await doneColumn(user, { around: "todo_3" })).ids).toEqual([4, 3, 1]);
  expect((await listTodos(user, { status: "done" })).todos).toHaveLength(3);
  expect(await status(user)).toMatchObject({ has_landed: true, counts: { done: 3, work_done: 2 } });

  await retryTodo(user, "5");
  expect(await doneColumn(user)).toMatchObject({ count: 2, folded: 1 });
  await verifyState(user);
});
