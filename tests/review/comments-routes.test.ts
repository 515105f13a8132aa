import { expect, test } from "vitest";
import { claimTodo, takeClaim } from "../../src/control/claims/claims.js";
import { completeWork } from "../../src/control/completion/complete.js";
import { listGates } from "../../src/control/gates/gates.js";
import { REMOVED } from "../../src/control/landing/removed-work.js";
import { queuedFor } from "../../src/control/team/messages.js";
import { COMMENTS } from "../../src/control/todos/comments.js";
import { reviewTodo } from "../../src/control/todos/review.js";
import type { Inspection } from "../../src/kernel/state/inspection.js";
import { addComment, followUp, gatheredComments, sendComments } from "../../src/review/comments.js";
import { add, codeOf, todo, work } from "../control/steps.js";
import { openKernel } from "../support/kernel.js";

async function withTodo() {
  const kernel = await openKernel();
  const id = await add(kernel.user, "Work");
  const author = kernel.agent("a");
  const worker = { id: "a", role: "a", capabilities: [], takes: "both" as const };
  const report = { kind: "done", evidence: "Did it." } as const;
  const delivery = { to: "review", ref: "refs/work" } as const;
  return {
    ...kernel,
    id,
    start: () => author.write(async (board) => takeClaim(board, await board.todo(id), worker, { supervised: true })),
    submit: (inspection?: Inspection) =>
      author.write(async (board) => completeWork(board, await board.todo(id), { report, delivery, inspection })),
  };
}

test("comments that a turn misses on its way to review become a follow-up that waits for the work", async () => {
  const { user, id, start, submit } = await withTodo();
  await start();
  expect(await sendComments(user, id, { text: "Use tabs" })).toMatchObject({ as: "message" });
  expect(await user.read((board) => queuedFor(board, "a"))).toMatchObject([{ gist: "Use tabs" }]);
  await submit();
  expect(await todo(user, 2)).toMatchObject({ detail: expect.stringContaining("Use tabs"), after: [id], ready: false });
  expect((await todo(user, id)).notes).toEqual([]);
});

test("comments stop a running review, and answer the gate of work that was sent back twice", async () => {
  const { user, agent, id, start, submit } = await withTodo();
  await start().then(() => submit());
  await claimTodo(agent("b"), { id: "2" });
  await sendComments(user, id, { text: "No" });
  expect(await todo(user, 2)).toMatchObject({ status: "done", claimed_by: null });

  for (let round = 0; round < 2; round++) {
    await start().then(() => submit());
    await reviewTodo(user, id, { approve: false });
  }
  const [gate] = (await listGates(user)).gates;
  await sendComments(user, gate.gate_id, { text: "Once more" });
  expect([(await listGates(user)).gates, (await todo(user, id)).ready]).toEqual([[], true]);
});

test("a quote is left out if its file has been found to hold a secret since", async () => {
  const { user, id, start, submit } = await withTodo();
  const comments = [{ text: "Why?", file: "config", line: 1, quote: "> 1 +hunter" }];
  await user.write((board) => COMMENTS.put(board, id, { comments }));
  await start().then(() => submit({ checked_in: "clean", flags: [], secret_files: ["config"] }));
  await sendComments(user, id);
  expect((await todo(user, id)).notes[0].text).toMatch(/on config:1\nWhy\?$/);
});

test("a comment that would not fit is refused, and a key that is never closed takes no other comment with it", async () => {
  const { user, id } = await withTodo();
  const long = { text: "x ".repeat(7900) };
  await addComment(user, id, { text: "-----BEGIN PRIVATE KEY-----\nabc" });
  for (let count = 0; count < 4; count++) await addComment(user, id, long);
  expect(await codeOf(addComment(user, id, long))).toBe("too_long");
  expect((await gatheredComments(user)).get(id)).toHaveLength(5);
  await sendComments(user, id, { text: "The last" });
  expect((await todo(user, id)).notes[0].text).toMatch(/\[redacted\]\n\nComment 2[\s\S]*The last$/);
});

test("work that the user has taken off their branch gets no follow-up, which could bring it back", async () => {
  const { user, agent, id } = await withTodo();
  await work(agent("a"));
  await addComment(user, id, { text: "More" });
  await user.write((board) => REMOVED.put(board, id, { commits: [], from: "main", ref: "refs/kept", at: board.now }));
  expect(await codeOf(followUp(user, id, { text: "More" }))).toBe("not_landed");
  expect(await codeOf(sendComments(user, id))).toBe("not_landed");
});
