// `status --all` over many projects, each with a team, a board and something that needs a person.
import { median, timed } from "./harness.mjs";

const PROJECTS = 20;
const RUNS = 21;
const TEAM = '[[lane]]\nid = "builder"\nagent = "codex"\ncount = 4\n';

export default async function (bench) {
  const projects = Array.from({ length: PROJECTS }, () => bench.project({ team: TEAM }));
  const [first] = projects;
  for (const project of projects) {
    project.addTodos(Array.from({ length: 500 }, (_, n) => ({ text: `Todo ${n}`, status: n < 400 ? "done" : "open" })));
    project.loopx("gate", "add", "May the format of the file change?", "--blocks", "500");
    // Each has a home of its own, and one home has to know them all.
    first.loopx("connect", "--project", project.root);
  }
  const listed = first.loopx("status", "--all").projects.filter(({ needs_you }) => needs_you === 1);
  if (listed.length !== PROJECTS) throw new Error(`Only ${listed.length} projects are listed with their gate.`);

  // In pairs, so that a change in the machine's load falls on both sides.
  const [units, times] = [[], []];
  for (let run = 0; run < RUNS; run++) {
    units.push(await timed(() => first.exec(process.execPath, "-e", "0")));
    times.push(await timed(() => first.loopx("status", "--all")));
  }
  bench.report(`status --all, ${PROJECTS} projects of 500 todos`, median(times) / median(units), "N", { most: 10 });
}
