// Stands in for every agent of the demo: it plans, edits real files, tries the product, and reports as a model would.
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";

const pace = Number(process.env.DEMO_PACE_MS ?? 0);
const prompt = readFileSync(process.env.LOOPX_PROMPT_FILE, "utf8");

function loopx(...args) {
  execFileSync("loopx", args);
}

async function say(line) {
  console.log(line);
  await delay(pace);
}

async function write(path, content) {
  writeFileSync(path, content);
  await say(`edit ${path}  +${content.split("\n").length - 1}`);
}

async function report(evidence, ...flags) {
  await say(evidence);
  loopx("todo", "complete", "--evidence", evidence, ...flags);
}

async function addFunction(name, { uses, parameters = "text", body, call, gives, caveat }) {
  await say(`read src/${uses ?? "words"}.js`);
  const imports = uses ? `import { ${uses} } from "./${uses}.js";\n\n` : "";
  await write(`src/${name}.js`, `${imports}export function ${name}(${parameters}) {\n  return ${body};\n}\n`);
  await write(
    `test/${name}.js`,
    `import assert from "node:assert/strict";
import { test } from "node:test";
import { ${name} } from "../src/${name}.js";

test("${name}", () => assert.equal(${name}(${call}), ${JSON.stringify(gives)}));
`,
  );
  await report(`Added ${name}(), with a test.`, ...(caveat ? ["--caveat", caveat] : []));
}

function criterion(name, text, call, gives) {
  const check = `node -p 'require("./src/${name}.js").${name}(${call})' | grep -qx '${gives}'`;
  return { id: name, text, check };
}

function todo(name, text, criteria, more = {}) {
  return { id: name, text, criteria, write_scopes: [`src/${name}.js`, `test/${name}.js`], ...more };
}

async function plan() {
  await say("read src/words.js");
  if (prompt.includes("rejected the last draft"))
    await say("A model would act on your note. This script has one plan.");
  const criteria = [
    criterion("permalink", "A title becomes a link under /posts/", '"Big News"', "/posts/big-news"),
    criterion("truncate", "A long text is cut to fit, with an ellipsis", '"abcdef", 4', "abc…"),
    criterion("count", "The words of a text can be counted", '"a b c"', 3),
    { id: "plain", text: "A link is plain ASCII, even for a title with accents" },
  ];
  const todos = [
    todo("slug", "Add slug(text)", ["permalink", "plain"]),
    todo("truncate", "Add truncate(text, most)", ["truncate"]),
    todo("count", "Add count(text)", ["count"]),
    todo("permalink", "Add permalink(text), on top of slug", ["permalink"], { after: ["slug"] }),
  ];
  await say("Writing down what must be true, and the todos that get there.");
  loopx("plan", "--submit", JSON.stringify({ criteria, todos }));
  await report("Four small functions. Only permalink needs another's work.");
}

/** The verdict comes from what the product does, and not from the script. */
async function tryProduct() {
  const { permalink } = existsSync("src/permalink.js") ? await import("./src/permalink.js") : {};
  const link = permalink?.("Café Crème");
  const seen = `permalink("Café Crème") gives ${link}`;
  const isMet = link === "/posts/cafe-creme";
  await say("Trying the product in a clean checkout.");
  await say(seen);
  for (const [, id, text] of prompt.matchAll(/^- (C\d+): (.*)/gm)) {
    if (!text.includes("ASCII")) return loopx("gate", "add", `The demo's script cannot try ${id}. Judge it yourself.`);
    loopx("criterion", "verdict", id, isMet ? "--pass" : "--fail", "--evidence", seen);
  }
}

/** By what the todo says. */
const STEPS = {
  "Add slug": () =>
    addFunction("slug", {
      uses: "words",
      body: 'words(text).join("-").toLowerCase()',
      call: '"Hi, You!"',
      gives: "hi-you",
    }),

  "Add count": () =>
    addFunction("count", {
      uses: "words",
      body: "words(text).length",
      call: '"a b c"',
      gives: 3,
      caveat: "I assumed that a hyphenated word counts as two.",
    }),

  // The first attempt is off by one. The second finds that work in its files.
  async "Add truncate"() {
    const hasFailed = existsSync("src/truncate.js");
    if (hasFailed) await say("The prompt shows a failed test: the ellipsis needs a place too.");
    const body = `text.length <= most ? text : text.slice(0, ${hasFailed ? "most - 1" : "most"}) + "…"`;
    await addFunction("truncate", { parameters: "text, most", body, call: '"abcdef", 4', gives: "abc…" });
  },

  async "Add permalink"() {
    await say("Handing the README on to the writer.");
    loopx("todo", "add", "Write the README", "--for-role", "writer");
    await addFunction("permalink", {
      uses: "slug",
      body: '"/posts/" + slug(text)',
      call: '"Big News"',
      gives: "/posts/big-news",
    });
  },

  async README() {
    await say("read src/");
    await write("README.md", "# textkit\n\nSmall helpers for text: words, count, slug, permalink and truncate.\n");
    await report("Wrote the README.");
  },

  async ASCII() {
    await say("The tester found accents in a link.");
    const edit = (path, change) => write(path, change(readFileSync(path, "utf8")));
    await edit("src/slug.js", (code) =>
      code.replace("words(text)", 'words(text.normalize("NFD").replace(/\\p{M}/gu, ""))'),
    );
    await edit("test/slug.js", (code) => `${code}test("accents", () => assert.equal(slug("Café"), "cafe"));\n`);
    await report("slug() drops accents, with a test.");
  },
};

const step = Object.keys(STEPS).find((words) => process.env.LOOPX_TODO_TEXT.includes(words));
if (process.env.LOOPX_TODO_TEXT.startsWith("Plan")) await plan();
else if (/criterion verdict C\d+ --pass/.test(prompt)) await tryProduct();
else if (step) await STEPS[step]();
else loopx("todo", "complete", "--no-change", "The demo's script knows only the todos of its own plan.");
