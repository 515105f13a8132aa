// The user's git settings, as a file that a tree's own repository can have, and change, without effect on them.

import type { Env } from "../../system/files.js";
import { splitPaths } from "../../system/git.js";

export type Setting = [key: string, value: string];

/** Includes are resolved already. The others describe one git folder, or would have git write outside the tree's. */
const NOT_COPIED =
  /^(include(if)?\.|maintenance\.|core\.(bare|worktree|fsmonitor|splitindex)$|extensions\.(worktreeconfig|refstorage|relativeworktrees)$|lfs\.storage$)/;
/** These stay in the home folder, which a sandbox hides. */
const LOGINS = /^(credential|url|http|sendemail)\.|token|pass|secret|key$(?<!signingkey)/;
/** Keys whose values add up. */
const LISTS =
  /\.(fetch|push|url|pushurl|helper|insteadof|pushinsteadof|extraheader)$|^(submodule\.active|safe\.directory|include.*\.path)$/;

/** Reads `git config --list --show-scope -z`. Global settings are kept too, since a conditional one may not match a tree. */
export function settingsIn(listing: string): Setting[] {
  const fields = splitPaths(listing);
  return fields.flatMap((entry, index): Setting[] => {
    if (index % 2 === 0) return [];
    const [scope, setting] = [fields[index - 1], parseSetting(entry)];
    const isCopied = scope === "local" || scope === "worktree" || (scope === "global" && !LOGINS.test(setting[0]));
    return isCopied && !NOT_COPIED.test(setting[0]) ? [setting] : [];
  });
}

/** One entry of `git config --list -z`. A key with no value means true. */
export function parseSetting(entry: string): Setting {
  const end = entry.indexOf("\n");
  return end < 0 ? [entry, "true"] : [entry.slice(0, end), entry.slice(end + 1)];
}

export function configText(settings: Setting[]): string {
  const quoted = (text: string): string => `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
  // git refuses to set a key that a file has twice, so only the value that counts is written.
  const last = new Map(settings.map(([key], index) => [key, index]));
  const lines = settings.flatMap(([key, value], index) => {
    if (last.get(key) !== index && !LISTS.test(key)) return [];
    const [, section, subsection, name] = /^([^.]*)(?:\.(.*))?\.([^.]*)$/s.exec(key) ?? [];
    return `[${section}${subsection === undefined ? "" : ` ${quoted(subsection)}`}]\n\t${name} = ${quoted(value)}\n`;
  });
  return lines.join("");
}

/**
 * The settings of a file that stands in for the user's global config, so that `git config --global` leaves theirs alone.
 * It includes theirs by way of `~`, which follows a test that sets another HOME.
 */
export function includesOfGlobal({ GIT_CONFIG_GLOBAL, XDG_CONFIG_HOME, HOME }: Env): Setting[] {
  const xdg = XDG_CONFIG_HOME ? `${XDG_CONFIG_HOME}/git/config` : HOME && "~/.config/git/config";
  const files = GIT_CONFIG_GLOBAL === undefined ? [xdg, HOME && "~/.gitconfig"] : [GIT_CONFIG_GLOBAL];
  return files.flatMap((file): Setting[] => (file ? [["include.path", file]] : []));
}
