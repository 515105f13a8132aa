// `review` over a long night's work, which a real team lands first.
import { median, timed } from "./harness.mjs";

const TODOS = 500;
const RUNS = 21;

export default async function (bench) {
  const project = bench.project({ team: '[[lane]]\nid = "sh"\nagent = "shell"\ncount = 2\n', validate: "true" });
  project.loopx("quota", "set", "--max-turns", String(10 * TODOS));
  const evidence = "Handled quoted fields that span lines, and added a test for it. I could not check it on Windows.";
  project.addTodos(
    Array.from({ length: TODOS }, (_, n) => ({
      text: `Todo ${n}: handle the quoted fields of a record that spans lines`,
      run: `mkdir -p src/${n % 20}; seq 40 | tee src/${n % 20}/${n}.txt > src/${n % 20}/${n}.md; loopx todo complete --evidence "${evidence}"`,
    })),
  );
  project.loopx("up", "--until-done");
  project.loopx("down");
  const listed = project.loopx("review").todos.length;
  if (listed !== TODOS) throw new Error(`review lists ${listed} of ${TODOS} todos.`);

  const [unit, review] = [[], []];
  for (let run = 0; run < RUNS; run++) {
    unit.push(await timed(() => project.exec(process.execPath, "-e", "0")));
    review.push(await timed(() => project.loopx("review")));
  }
  bench.report(`review as JSON, ${TODOS} landed todos`, median(review) / median(unit), "N", { most: 10 });
}
