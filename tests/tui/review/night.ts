import { onTestFinished, vi } from "vitest";
import { openSession } from "../../../src/control/session.js";
import { addTodo } from "../../../src/control/todos/add.js";
// Compiled now, so that the first key that loads them does not wait for that.
import "../../../src/tui/diff/page.js";
import "../../../src/tui/review/merge.js";
import "../../../src/tui/review/page.js";
import "../../../src/tui/review/revert.js";
import { guarded } from "../../support/guarded.js";
import { visit } from "../visit.js";

/** A project in which a lane does each todo by a shell line, and the dashboard in this process as its user sees it. */
export async function night(options: Parameters<typeof guarded>[0] = {}) {
  const { box, act, turn } = await guarded(options);
  for (const name of ["GIT_EDITOR", "GIT_PAGER", "XDG_CONFIG_HOME", "XDG_STATE_HOME"]) vi.stubEnv(name, undefined);
  for (const [name, value] of Object.entries(box.env)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  const user = await openSession({ cwd: box.project, env: box.env });
  onTestFinished(() => user.close());
  const work = async (text: string, line: string, account?: string) => {
    act(account ? `${line}\nloopx todo complete --evidence "${account}"` : line);
    await addTodo(user, { text });
    await turn();
  };
  return { box, user, work, open: (size = { columns: 120, rows: 36 }) => visit(user, size) };
}
