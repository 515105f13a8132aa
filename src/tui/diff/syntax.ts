import type { Line, Style } from "../text.js";
import { asHtml, languageOf } from "./languages.js";

/** Red and green are left to mean removed and added. */
const SCOPES: [scopes: string, style: Style][] = [
  ["keyword doctag template-tag name selector-tag", { color: "35" }],
  ["string regexp code link", { color: "33" }],
  ["number literal symbol type built_in bullet meta", { color: "36" }],
  ["title section selector-class selector-id attribute", { color: "34", bold: true }],
  ["comment quote", { italic: true, dim: true }],
  ["strong", { bold: true }],
  ["subst", {}],
];
const STYLES = new Map(SCOPES.flatMap(([scopes, style]) => scopes.split(" ").map((scope) => [scope, style] as const)));
const ENTITIES: Record<string, string> = { "&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&#x27;": "'" };
/** Some grammars take quadratic time, and a longer line is generated anyway. */
const LONGEST_LINE = 500;

/** Consecutive lines of a file, in the colours of its language. */
export function coloured(path: string, texts: string[]): Line[] {
  const language = languageOf(path);
  if (!language) return texts.map((text) => [{ text }]);
  const code = texts.map((text) => (text.length > LONGEST_LINE ? "" : text)).join("\n");
  // A hunk often starts inside a block comment.
  const lead = /^\s*\*(\s|\/|$)/.test(texts[0] ?? "") && /^((?!\/\*)[\s\S])*?\*\//.test(code) ? "/*\n" : "";
  const lines = fromHtml(asHtml(lead + code, language)).slice(lead ? 1 : 0);
  return texts.map((text, index) => (text.length > LONGEST_LINE ? [{ text }] : (lines[index] ?? [])));
}

/** highlight.js has no public output but HTML, of nested spans and five entities. */
function fromHtml(html: string): Line[] {
  const lines: Line[] = [[]];
  const open: (Style | undefined)[] = [];
  for (const [token, scope] of html.matchAll(/<span class="(?:hljs-)?([\w-]*)[^>]*>|<\/span>|\n|[^<\n]+/g)) {
    if (scope !== undefined) open.push(STYLES.get(scope) ?? open.at(-1));
    else if (token === "</span>") open.pop();
    else if (token === "\n") lines.push([]);
    else lines.at(-1)?.push({ text: token.replace(/&[#\w]+;/g, (name) => ENTITIES[name] ?? name), style: open.at(-1) });
  }
  return lines;
}
