// The languages that get syntax colours. Each adds to the install, so these are the common ones.
import { basename } from "node:path";
import hljs from "highlight.js/lib/core";
import bash from "highlight.js/lib/languages/bash";
import c from "highlight.js/lib/languages/c";
import cpp from "highlight.js/lib/languages/cpp";
import csharp from "highlight.js/lib/languages/csharp";
import css from "highlight.js/lib/languages/css";
import dockerfile from "highlight.js/lib/languages/dockerfile";
import elixir from "highlight.js/lib/languages/elixir";
import go from "highlight.js/lib/languages/go";
import ini from "highlight.js/lib/languages/ini";
import java from "highlight.js/lib/languages/java";
import javascript from "highlight.js/lib/languages/javascript";
import json from "highlight.js/lib/languages/json";
import kotlin from "highlight.js/lib/languages/kotlin";
import lua from "highlight.js/lib/languages/lua";
import makefile from "highlight.js/lib/languages/makefile";
import markdown from "highlight.js/lib/languages/markdown";
import php from "highlight.js/lib/languages/php";
import python from "highlight.js/lib/languages/python";
import ruby from "highlight.js/lib/languages/ruby";
import rust from "highlight.js/lib/languages/rust";
import scss from "highlight.js/lib/languages/scss";
import sql from "highlight.js/lib/languages/sql";
import swift from "highlight.js/lib/languages/swift";
import typescript from "highlight.js/lib/languages/typescript";
import xml from "highlight.js/lib/languages/xml";
import yaml from "highlight.js/lib/languages/yaml";

// biome-ignore format: a list of names
const LANGUAGES = {
  bash, c, cpp, csharp, css, dockerfile, elixir, go, ini, java, javascript, json, kotlin, lua, makefile, markdown,
  php, python, ruby, rust, scss, sql, swift, typescript, xml, yaml,
};
/** Names and extensions that highlight.js does not know as aliases. */
const ALIASES = {
  vue: "xml",
  svelte: "xml",
  pyi: "python",
  gemfile: "ruby",
  rakefile: "ruby",
  cfg: "ini",
  bats: "bash",
};

for (const [name, language] of Object.entries(LANGUAGES)) hljs.registerLanguage(name, language);
for (const [alias, languageName] of Object.entries(ALIASES)) hljs.registerAliases(alias, { languageName });

export function languageOf(path: string): string | undefined {
  const extension = basename(path).split(".").at(-1) ?? "";
  return hljs.getLanguage(extension) && extension;
}

export function asHtml(code: string, language: string): string {
  return hljs.highlight(code, { language, ignoreIllegals: true }).value;
}
