// Addresses that a page may link to. A page is passed around, so none keeps a user name or a password.

/** What each forge puts between a repository and a commit. */
const FORGES = new Map([
  ["github.com", "commit"],
  ["gitlab.com", "-/commit"],
  ["bitbucket.org", "commits"],
  ["codeberg.org", "commit"],
]);

/** Where the commits of a remote are shown, up to the id. Undefined unless it is a known forge. */
export function commitPages(remote: string): string | undefined {
  // git also takes `user@host:path`.
  const url = parsed(remote.includes("://") ? remote : `ssh://${remote.replace(/^((?:[^/]*@)?[^@:/]+):\/?/, "$1/")}`);
  const host = url?.hostname.toLowerCase() ?? "";
  const path = url?.pathname.replace(/(\.git)?\/?$/, "") ?? "";
  return FORGES.has(host) && /^(\/[\w.-]+){2,}$/.test(path) ? `https://${host}${path}/${FORGES.get(host)}/` : undefined;
}

/** An address that an extension gave, if it is one of the web. */
export function webAddress(given: string): string | undefined {
  const url = parsed(given);
  return url && /^https?:$/.test(url.protocol) ? `${url.origin}${url.pathname}` : undefined;
}

function parsed(text: string): URL | undefined {
  return URL.canParse(text) ? new URL(text) : undefined;
}
