// backlog.md's nearest commands beside ours, on boards of the same size. It is installed here on first use.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { median, timed } from "./harness.mjs";

const FOLDER = join(import.meta.dirname, "peer");
const BACKLOG = join(FOLDER, "node_modules", ".bin", "backlog");
const BOARDS = [
  { todos: 10, runs: 9 },
  // Here each of its commands takes seconds.
  { todos: 10_000, runs: 1 },
];

/** backlog.md has no leases, quota or validators, so its side of each pair does less. */
const pairs = (id) => ({
  "next todo": {
    loopx: ["quota", "should-run", "--agent-id", "worker"],
    backlog: ["task", "list", "--ready", "--sort", "priority", "--limit", "1", "--json"],
  },
  claim: {
    loopx: ["todo", "claim", id, "--agent-id", "worker"],
    backlog: ["task", "edit", id, "--status", "In Progress", "--assignee", "worker"],
  },
  complete: {
    loopx: ["todo", "complete", id, "--evidence", "Measured.", "--agent-id", "worker"],
    backlog: ["task", "edit", id, "--status", "Done", "--final-summary", "Measured."],
  },
  status: { loopx: ["status"], backlog: ["task", "list", "--limit", "10", "--json"] },
});

function boardOf(bench, count) {
  const project = bench.project();
  const texts = Array.from({ length: count }, (_, index) => `Handle case ${index + 1}`);
  project.addTodos(texts.map((text) => ({ text })));
  project.exec(BACKLOG, "init", "bench", "--defaults", "--integration-mode", "none");
  // Its fastest settings: it then looks at no remote and no other branch.
  for (const key of ["remoteOperations", "checkActiveBranches"]) project.exec(BACKLOG, "config", "set", key, "false");
  texts.forEach((title, index) => {
    const fields = `id: TASK-${index + 1}\ntitle: ${title}\nstatus: To Do\nassignee: []\ncreated_date: '2025-01-01 00:00'`;
    const path = `backlog/tasks/task-${index + 1} - ${title.replaceAll(" ", "-")}.md`;
    project.write(path, `---\n${fields}\nlabels: []\ndependencies: []\n---\n`);
  });
  return project;
}

export default async function (bench) {
  if (!existsSync(BACKLOG))
    execFileSync("npm", ["install", "--no-package-lock", "--ignore-scripts"], { cwd: FOLDER, stdio: ["ignore", 2, 2] });
  for (const { todos, runs } of BOARDS) {
    const project = boardOf(bench, todos);
    const version = project.exec(BACKLOG, "--version").trim();
    const times = new Map();
    const take = async (name, work) => times.set(name, [...(times.get(name) ?? []), await timed(work)]);
    for (let run = 1; run <= runs; run++) {
      for (const [name, { loopx, backlog }] of Object.entries(pairs(String(run)))) {
        const measure = `${name}, ${todos.toLocaleString("en")} open todos`;
        await take("N", () => project.exec(process.execPath, "-e", "0"));
        await take(`${measure}: loopx`, () => project.loopx(...loopx));
        await take(`${measure}: backlog.md ${version}`, () => project.exec(BACKLOG, ...backlog));
      }
    }
    for (const [name, taken] of times)
      if (name !== "N") bench.report(name, median(taken) / median(times.get("N")), "N");
  }
}
