// Turns what a confined command prints into the key of loopx.toml that would have let it through.
import { dirname } from "node:path";
import { type Domain, hostName, permits } from "../config/domains.js";
import type { SandboxKey } from "../config/sandbox-keys.js";
import { TEAM_FILE } from "../config/team.js";
import { clip, HOW_TO_PERMIT, printable } from "../kernel/text.js";
import { isWithin } from "../system/files.js";
import { accessTo, destinationOf, existing, type PathRules } from "./paths.js";

export interface Denial {
  key: SandboxKey;
  entry: string;
}

const WRITE = /read-only file system|EROFS|operation not permitted|EPERM/i;
const READ = /no such file|ENOENT|not found|cannot (open|find)|can't open|permission denied|nonexistent/i;
const REFUSED = /ECONNREFUSED|connection refused|(failed|couldn't|could not) (to )?connect/i;
const ADDRESS = /(localhost|127\.0\.0\.1)(?::|["')]*,? port )(\d{1,5})/;
const UNRESOLVED = /(?:EAI_AGAIN|ENOTFOUND|resolve host(?:name)?:?|translate host name) "?([a-z\d][\w.-]*)/i;
/** In quotes, between a shell's colons, or a word. Only the first two may have spaces. */
const PATH =
  /(?<=['‘"`])\/[^'’"`\n]+(?=['’"`])|(?<=: |cannot (?:create|open) )\/[^'’"`:]+(?=: [A-Z])|(?<![\w./~-])\/[^\s'’"`:,;()]+/g;
const LOGINS =
  /\/\.(ssh|aws|gnupg|kube|docker|netrc|npmrc|pgpass|pypirc|codex|claude|config\/gh)\b|credential|token|secret/i;
const LONGEST_LINE = 2000;

export function denialsIn(text: string, rules: PathRules, domains: Domain[] | undefined): Denial[] {
  return text.split(/\n|\\n/).flatMap((whole): Denial[] => {
    const line = whole.slice(0, LONGEST_LINE);
    const [isWrite, isRead] = [WRITE.test(line), READ.test(line)];
    const paths = isWrite || isRead ? (line.match(PATH) ?? []) : [];
    // A shell's error starts with the shell's own path, so the last path is the one that it is about.
    const path = paths.at(-1);
    if (path && isWrite && accessTo(rules, destinationOf(path) ?? path) !== "writable")
      return [{ key: "writable", entry: folderOf(path) }];
    if (path && existing([path]).some((real) => accessTo(rules, real) === "hidden"))
      return [{ key: "readable", entry: path }];
    if (!domains) return [];
    const [, host, port] = (REFUSED.test(line) && ADDRESS.exec(line)) || [];
    if (host && !permits(domains, hostName(host), Number(port))) return [{ key: "domains", entry: `${host}:${port}` }];
    const name = UNRESOLVED.exec(line)?.[1];
    return name && !permits(domains, name.toLowerCase(), 443) ? [{ key: "domains", entry: name }] : [];
  });
}

/** A file that exists can be listed by itself. A new one needs its folder, which loopx makes if that is missing. */
function folderOf(path: string): string {
  return existing([path]).length > 0 || !/[^/]\.\w+$/.test(path) ? path : dirname(path);
}

export function describeDenial(
  { key, entry }: Denial,
  laneId: string,
  { home, checkout }: Record<"home" | "checkout", string>,
): string {
  const around = [home, ...existing([home])].find((folder) => isWithin(entry, folder));
  const short = key !== "domains" && around ? `~${entry.slice(around.length)}` : entry;
  const shown = clip(printable(short), 150);
  const what = { writable: "a write to", readable: "reading", domains: "a connection to" }[key];
  const fix = `add ${JSON.stringify(shown)} to ${key} for lane ${laneId} in ${TEAM_FILE}`;
  const inCheckout = key === "writable" && isWithin(entry, checkout) ? ", in your own checkout" : "";
  // What can be written can be read too.
  const hasLogin = key !== "domains" && (short === "~" || LOGINS.test(entry));
  const caution = hasLogin ? ", which may hold a login" : inCheckout;
  return `The sandbox denied ${what} ${shown}${caution}. ${HOW_TO_PERMIT}, ${fix}.`;
}
