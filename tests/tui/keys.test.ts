import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { labelOf } from "../../src/tui/bindings.js";
import { KEYS } from "../../src/tui/keys.js";
import { ROOT } from "../support/sandbox.js";
import { board, visit } from "./visit.js";

const BINDINGS = KEYS.flatMap(({ bindings }) => bindings);

test("docs/dashboard.md has the table of keys; `npm run docs` rewrites it", async () => {
  const path = join(ROOT, "docs", "dashboard.md");
  const keysOf = (binding) =>
    labelOf(binding)
      .split(" ")
      .map((key) => `\`${key}\``)
      .join(" ");
  const rows = KEYS.flatMap(({ title, bindings }) =>
    bindings.map(
      (binding, index) => `| ${index === 0 ? `**${title}** ` : ""}| ${keysOf(binding)} | ${binding.title} |`,
    ),
  );
  const table = ["| | Key | Does |", "|---|---|---|", ...rows].join("\n");
  const [page, place] = [readFileSync(path, "utf8"), /^\| \| Key \| Does \|(\n\|.*)*/m];
  expect(page).toMatch(place);
  await expect(page.replace(place, () => table)).toMatchFileSnapshot(path);
});

test("the help lists every key", async () => {
  const { press, screen } = await visit((await board()).user, { columns: 100, rows: 110 });
  await press("?");
  const help = screen().replace(/ +/g, " ");
  for (const binding of BINDINGS) expect(help).toContain(`${labelOf(binding)} ${binding.title}`);
});

test("no key is bound twice in one scope", () => {
  const seen = new Set();
  for (const { keys, scopes, title } of BINDINGS) {
    for (const place of scopes.flatMap((scope) => keys.map((key) => `${scope} ${key}`))) {
      expect(seen.has(place), `${title}: ${place}`).toBe(false);
      seen.add(place);
    }
  }
});
