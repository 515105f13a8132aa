// A goal with criteria, and a scripted agent that keeps its prompts. All turns run in this process.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { addCriterion } from "../../../src/control/criteria/edit.js";
import { listCriteria } from "../../../src/control/criteria/view.js";
import { listGates } from "../../../src/control/gates/gates.js";
import { listTodos } from "../../../src/control/todos/list.js";
import { morning } from "../../review/morning.js";
import { scriptLane } from "../../support/lanes.js";

/** `build` and `tester` are the shell lines of its two kinds of turn. */
export async function goal({ build = "", tester = "", team = scriptLane(), files = {} } = {}) {
  const bot = `cat "$LOOPX_PROMPT_FILE" > "$HOME/$LOOPX_TODO_ID.md"
case "$LOOPX_TODO_TEXT" in "Try the product"*) ${tester || ":"} ;; *) ${build || ":"} ;; esac`;
  const made = await morning({ team, files, scripts: { bot, other: bot } });
  const { box, user, work } = made;
  const criteria = async () => (await listCriteria(user)).criteria;
  return {
    ...made,
    criteria,
    criterion: (text: string, check?: string) => addCriterion(user, { text, check }),
    states: async () => (await criteria()).map(({ state }) => state),
    gates: async () => (await listGates(user)).gates,
    todos: async () => (await listTodos(user, {})).todos,
    prompt(id: string) {
      const path = join(box.home, `${id}.md`);
      return existsSync(path) ? readFileSync(path, "utf8") : undefined;
    },
    /** Takes turns until there is none, and returns what each was for and how it ended. */
    async drain(agent = "bot") {
      const turns: string[] = [];
      for (let turn = await work(agent); turn.ending; turn = await work(agent)) {
        turns.push(`${(await made.todo(turn.todo_id)).text}: ${turn.ending}`);
        if (turns.length > 15) throw new Error(`It does not stop:\n${turns.join("\n")}`);
      }
      return turns;
    },
  };
}
