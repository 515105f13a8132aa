// A project with a shell lane whose turns, and whose user's commands, run in this process.
import { onTestFinished } from "vitest";
import { openSession } from "../../src/control/session.js";
import { addTodo } from "../../src/control/todos/add.js";
import { showTodo } from "../../src/control/todos/list.js";
import { mergeWork } from "../../src/review/merge/merge.js";
import { revertTodo } from "../../src/review/revert.js";
import { runOnce } from "../../src/runtime/lane/run-once.js";
import { unmergedWork } from "../../src/workspace/history/unmerged.js";
import { filesAt, project } from "../support/lanes.js";

export async function morning(options: Parameters<typeof project>[0] = {}) {
  const box = await project(options);
  const own = process.env;
  const { HOME } = own;
  // The home folder is read from the real environment.
  own.HOME = box.home;
  process.env = { ...box.env };
  const user = await openSession({ cwd: box.project });
  onTestFinished(async () => {
    await user.close();
    process.env = own;
    own.HOME = HOME;
  });
  const work = (id = "sh") => runOnce(user.with({ actor: { id } }));
  const add = async (run: string, more = {}) => (await addTodo(user, { text: run, run, ...more })).todo_id;
  return {
    box,
    user,
    add,
    /** One turn, after any merge of the base. */
    work,
    async land(run: string, more = {}) {
      const id = await add(run, more);
      const turn = await work();
      if (turn.todo_id !== id || turn.ending !== "done")
        throw new Error(`${run} did not land: ${JSON.stringify(turn)}`);
      return id;
    },
    merge: (input = {}) => mergeWork(user, input),
    revert: (id: string | number, input = {}) => revertTodo(user, String(id), input),
    todo: async (id: string | number) => (await showTodo(user, String(id))).todo,
    unmerged: async () => (await unmergedWork(user)).todos.map(({ todo_id }) => todo_id),
    /** Without those that every project starts with. */
    files: (ref = "main") => filesAt(box, ref).filter((path) => !/^(README\.md|loopx\.toml|\.gitignore)$/.test(path)),
    commit(files: Record<string, string>, message = "Mine") {
      for (const [path, text] of Object.entries(files)) box.write(path, text);
      box.commit(message);
    },
  };
}
