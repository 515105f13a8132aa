// What a call to a provider costs, and what installed extensions add to should-run.
import { median, timed } from "./harness.mjs";

const EXTENSIONS = 20;
const PAIRS = 61;

export default async function (bench) {
  const team = '[[lane]]\nid = "builder"\nagent = "claude"\n';
  const [bare, full] = [bench.project({ team }), bench.project({ team })];
  for (let n = 0; n < EXTENSIONS; n++)
    full.loopx("extension", "init", `extension_${n}`, "--capability", `skill_${n}_of`);
  for (const project of [bare, full]) project.addTodos([{ text: "One" }]);

  const echo = (n) => full.loopx("capability", "run", `skill_${n}_of`, "--input", '{"message":"hello"}');
  const { detail } = full.loopx("extension", "doctor", "extension_0").checks[0];
  const sandbox = /^Extensions run in (\w+)/.exec(detail)?.[1] ?? "Node's permission model";
  const first = await bench.median((run) => echo(run + 1));
  bench.report(`Echo call, in ${sandbox}`, (await bench.median(() => echo(0))) / bench.N, "N", { most: 10 });
  bench.report("The first call after an edit, which compiles", first / bench.N, "N", { most: 10 });

  for (const declared of [0, 1, EXTENSIONS]) {
    const flags = Array.from({ length: declared }, (_, n) => ["--available-capability", `skill_${n}_of`]).flat();
    const ask = (project) => timed(() => project.loopx("quota", "should-run", "--agent-id", "builder", ...flags));
    // In pairs, so that a drift in the machine's speed falls on both sides.
    const ratios = [];
    for (let pair = 0; pair < PAIRS; pair++) ratios.push((await ask(full)) / (await ask(bare)));
    const measure = `Added to should-run by ${EXTENSIONS} extensions, ${declared} of them declared`;
    bench.report(measure, 100 * (median(ratios) - 1), "%", { most: 10 });
  }
}
