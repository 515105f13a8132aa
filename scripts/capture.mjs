// Runs the real demo, and saves pictures of its dashboard: node scripts/capture.mjs [FOLDER [80x24,160x45]]
// With no folder it renews those in docs/. With one it saves every view at every size there, to be looked over.
// It needs a build, tmux, and rsvg-convert (apt install librsvg2-bin, or brew install librsvg).
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { ROOT } from "./bench/harness.mjs";
import { savePng, svgOf, THEMES } from "./capture-picture.mjs";
import { openTerminal } from "./capture-terminal.mjs";

const review = process.argv[2] && resolve(process.argv[2]);
const target = review || join(ROOT, "docs", "images");
const SIZES = review ? (process.argv[3] ?? "60x16,80x24,160x45").split(",") : ["80x24", "120x32"];
const IN_DOCS = {
  "boards-120x32": "dashboard",
  "inbox-80x24": "dashboard-inbox",
  "todo-80x24": "dashboard-todo",
  "diff-80x24": "dashboard-diff",
  "review-120x32": "dashboard-review",
};
/** Each view: the keys that lead to it from the one before, and what shows once it is there. */
const TOUR = [
  ["inbox", "a", "Needs you"],
  ["todo", ["\x1b", "/Add truncate\r", "\r"], "Evidence"],
  ["diff", "d", "changed"],
  ["filter", ["\x1b", "\x1b"], "/Add truncate"],
  ["review", ["\x1b", "R"], /\d+ landed/],
  ["new", ["\x1b", "nAdd title(text)"], "Add title"],
  ["claim", ["\x1b", "hjc"], "Hand it to"],
  ["stop", ["\x1b", "1x"], "Stop builder-1"],
  ["lanes", "n", "go to"],
  ["log", "L", "Log of"],
  ["events", "\t", "╭ Events"],
  ["spending", ["\x1b", "$"], "Limits"],
  ["quota", "e", "Dollars"],
  ["help", ["\x1b", "\x1b", "?"], "╭ Help"],
  ["palette", ["\x1b", ":"], "Commands"],
  ["typing", ["\x1b", "i"], /Typing into[\s\S]*waits for/],
  ["light", "\x11", "Lanes and claims"],
];

const folder = realpathSync(mkdtempSync(join(tmpdir(), "loopx-capture-")));
const socket = join(folder, "tmux.sock");
const env = { PATH: process.env.PATH, HOME: folder, TMPDIR: folder, LANG: "C.UTF-8", LOOPX_TMUX_SOCKET: socket };
const terminals = [];

function open(args, size, cwd) {
  const [columns, rows] = size.split("x").map(Number);
  terminals.push(openTerminal(args, { columns, rows, cwd, env }));
  return terminals.at(-1);
}

function save(view, size, svg) {
  const name = review ? `${view}-${size}` : IN_DOCS[`${view}-${size}`];
  if (name) savePng(svg, join(target, `${name}.png`));
}

/** Watches the demo until its criteria are met, and returns the frame with the most activity. */
async function busiestFrame(view) {
  const signs = [/● [23] working/, /● 3 working/, /try 2/, /›\d ● /, /│ +edit /, /Done [1-9]/, /Done [2-9]/];
  let best = { score: -1 };
  const listener = view.terminal.onWriteParsed(() => {
    const text = view.text();
    const score = signs.filter((sign) => sign.test(text)).length + (/working {2}▲/.test(text) ? 3 : 0);
    if (score >= best.score) best = { score, svg: svgOf(view.terminal) };
  });
  await view.shows(/4 of 4 met.*needs you/, 300_000);
  listener.dispose();
  return best.svg;
}

try {
  mkdirSync(target, { recursive: true });
  const demo = open(["demo"], "160x45", folder);
  await demo.shows("A link is plain ASCII", 120_000);
  const project = join(
    folder,
    readdirSync(folder).find((name) => name.startsWith("loopx-demo-")),
    "textkit",
  );
  demo.press("y");
  await delay(300);
  demo.press("\r");
  const views = SIZES.map((size) => [size, open(["dashboard"], size, project)]);
  const frames = await Promise.all(views.map(([, view]) => busiestFrame(view)));
  for (const [index, size] of SIZES.entries()) save("boards", size, frames[index]);
  for (const [size, view] of views) {
    const last = TOUR.findLastIndex(([name]) => review || IN_DOCS[`${name}-${size}`]);
    for (const [name, keys, sign] of TOUR.slice(0, last + 1)) {
      for (const key of [keys].flat()) {
        view.press(key);
        await delay(150);
      }
      await view.shows(sign, 20_000);
      await delay(300);
      save(name, size, svgOf(view.terminal, name === "light" ? THEMES.light : THEMES.dark));
    }
  }
  console.log(`The pictures are in ${target}`);
} finally {
  await Promise.all(terminals.map((terminal) => terminal.close()));
  spawnSync("tmux", ["-S", socket, "kill-server"]);
  rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
}
