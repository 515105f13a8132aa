// Checks a lane's sandbox keys. One that would quietly limit nothing is an error.
import { parseDomain } from "./domains.js";
import type { LaneEntry } from "./team-schema.js";
import type { Fail } from "./toml-file.js";

const LISTS = ["writable", "readable", "domains"] as const;
export type SandboxKey = (typeof LISTS)[number];

/** The lists that the entry has, in their clean form. */
export function sandboxKeys(entry: LaneEntry, fail: Fail): Pick<LaneEntry, SandboxKey> {
  const given = LISTS.filter((key) => entry[key]);
  if (given[0] && entry.sandbox === undefined)
    fail(given[0], `${given[0]} has no effect without the sandbox`, "Add sandbox = true to this lane.");
  if (entry.sandbox && entry.network === false && !entry.domains)
    fail("network", "network = false does not limit the sandbox", "For no network, write domains = [] instead.");
  const clean = (key: SandboxKey, text: string): string =>
    key === "domains" ? domainEntry(text, fail) : pathEntry(key, text, fail);
  return Object.fromEntries(given.map((key) => [key, entry[key]?.map((text) => clean(key, text))]));
}

function domainEntry(entry: string, fail: Fail): string {
  if (parseDomain(entry)) return entry.trim().toLowerCase();
  if (entry.trim() === "*") fail("domains", '"*" is not a host', "To leave the network open, remove domains.");
  const meant = entry.includes("://") && URL.canParse(entry) ? new URL(entry).host : "";
  const hint = meant ? `Write "${meant}".` : 'Write each by itself, as "host", "*.host" or "host:port".';
  return fail("domains", `"${entry}" is not a host`, hint);
}

function pathEntry(key: SandboxKey, entry: string, fail: Fail): string {
  const path = entry
    .trim()
    .replace(/^\$(HOME|\{HOME\})(?=\/|$)/, "~")
    .replace(/(?<=.)\/(\*\*)?$/, "");
  const refuse = (problem: string): never =>
    fail(key, `"${entry}" ${problem}`, 'Name a file or a folder, such as "~/.cache/tool" or "/srv/data".');
  if (path === "") refuse(`is an empty entry of ${key}`);
  if (path.includes("*")) refuse("is a pattern");
  if (/\$[\w{]|^~[^/]/.test(path)) refuse("has a variable, and only ~ is expanded");
  if (path.includes("\\")) refuse("has a backslash");
  return path;
}
