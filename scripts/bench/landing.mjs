// The landing queue: what loopx adds to each todo, and how far a slow validator runs in parallel.
import { statSync } from "node:fs";
import { join } from "node:path";

const lanes = (count, more = "") => `[[lane]]\nid = "sh"\nagent = "shell"\ncount = ${count}\n${more}\n`;

/** Todos a minute from the first claim to the last completion, after a first round has made the worktrees. */
function landingRate(project, laneCount, todoCount) {
  const add = (name, count) =>
    project.addTodos(Array.from({ length: count }, (_, n) => ({ text: `${name} ${n}`, run: `echo > ${name}-${n}` })));
  project.loopx("up", "--detach");
  add("warm", laneCount);
  project.loopx("up", "--until-done");
  const began = Date.now();
  add("timed", todoCount);
  project.loopx("up", "--until-done");
  const events = project.loopx("events", "--limit", "100000").events.filter(({ at }) => new Date(at) >= began);
  const timeOf = (event) => new Date(event.at).getTime();
  const done = events.filter(({ type }) => type === "todo_completed");
  if (done.length !== todoCount) throw new Error(`Only ${done.length} of ${todoCount} todos landed.`);
  project.loopx("down");
  return (60_000 * todoCount) / (timeOf(done.at(-1)) - timeOf(events.find(({ type }) => type === "todo_claimed")));
}

export default function (bench) {
  const files = Object.fromEntries(Array.from({ length: 5000 }, (_, n) => [`src/${n % 100}/${n}.txt`, `${n}\n`]));
  const settings = {
    "": "",
    ", sandboxed": "sandbox = true",
    ", sandboxed with domains": 'sandbox = true\ndomains = ["localhost:5432"]',
  };
  for (const [name, keys] of Object.entries(settings))
    for (const count of [1, 8]) {
      const rate = landingRate(bench.project({ files, team: lanes(count, keys), validate: "true" }), count, 40);
      bench.report(
        `Overhead per landed todo, 5,000 files, ${count === 1 ? "1 lane" : "8 lanes"}${name}`,
        60_000 / rate / bench.N,
        "N",
        { most: 15 },
      );
    }
  const [one, eight] = [1, 8].map((count) =>
    landingRate(bench.project({ files, team: lanes(count), validate: "sleep 5" }), count, 5 * count),
  );
  bench.report("Todos a minute with a 5 s validator, 8 lanes against 1", eight / one, "×", { least: 6 });

  const counted = bench.project({ files, team: lanes(1), validate: 'printf x >> "$HOME/runs"' });
  landingRate(counted, 1, 9);
  const runs = statSync(join(counted.folder, "runs")).size / 10;
  bench.report("Validator runs for a change that touches no check", runs, "", { most: 1 });
}
