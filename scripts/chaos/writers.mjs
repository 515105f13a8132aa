// CLI commands that write to the board while the team works, and are killed around the moment of their commit.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";

export const BATCH = 20;

export class Writers {
  /** The names of the writes that were started, and of those that said ok. */
  started = [];
  acknowledged = [];
  killed = 0;
  #usualMs = 300;

  /** They add to a goal of their own, so that the team's todos stay as many as were asked for. */
  constructor(world, random, notedTodo) {
    Object.assign(this, { world, random, notedTodo });
    world.loopx("goal", "add", "--goal-id", "writes", "--objective", "Take writes");
    world.env.LOOPX_GOAL_ID = "g";
  }

  async runUntil(signal) {
    while (!signal.aborted) {
      await this.#writeOnce();
      await delay(500);
    }
  }

  async #writeOnce() {
    const { world, random } = this;
    const kind = ["add", "import", "note"][Math.floor(random() * 3)];
    const name = `${kind}-${this.started.length}`;
    const file = join(world.folder, "batch.json");
    writeFileSync(file, JSON.stringify(Array.from({ length: BATCH }, (_, row) => ({ text: `${name} ${row}` }))));
    const args = {
      add: ["todo", "add", name, "--goal-id", "writes"],
      import: ["todo", "import", file, "--goal-id", "writes"],
      note: ["todo", "update", this.notedTodo, "--note", name],
    }[kind];
    this.started.push(name);
    const { child, result } = world.start(...args);
    const killer = setTimeout(() => child.kill("SIGKILL"), this.#usualMs * (0.9 + 0.2 * random()));
    const answer = await result;
    clearTimeout(killer);
    // This settles where half of them are killed, which is where a command commits and answers.
    this.#usualMs *= answer ? 0.85 : 1.18;
    if (!answer) this.killed++;
    else if (answer.ok) this.acknowledged.push(name);
    else throw new Error(`loopx ${args.join(" ")} failed: ${JSON.stringify(answer)}`);
  }
}
