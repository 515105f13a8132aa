// The entries of a lane's `domains`, and which hosts they let through.

export interface Domain {
  /** In lower case, with `localhost` for each name of the loopback address. It may start with `*.`. */
  host: string;
  /** Absent for every port. */
  port?: number;
}

export const LOOPBACK = "localhost";

/** Undefined unless the entry is `host`, `*.host` or either with `:port`. */
export function parseDomain(entry: string): Domain | undefined {
  const [, wildcard = "", name, port] =
    /^(\*\.)?(\[[\da-f:.]+\]|[^\s:/*@?#,\\]+)(?::(\d+))?$/i.exec(entry.trim()) ?? [];
  if (!name || !URL.canParse(`http://${name}`) || Number(port ?? 1) < 1 || Number(port) > 65_535) return undefined;
  const host = hostName(name);
  if (!/^(\[.*\]|[\w-]+(\.[\w-]+)*)$/.test(host)) return undefined;
  return { host: `${wildcard}${host}`, port: port === undefined ? undefined : Number(port) };
}

/** The one spelling of a host, which is also the one that is connected to. */
export function hostName(name: string): string {
  const host = new URL(`http://${name}`).hostname.replace(/\.$/, "");
  return host === "127.0.0.1" || host === "[::1]" ? LOOPBACK : host;
}

export function permits(domains: Domain[], host: string, port: number): boolean {
  return domains.some(
    (domain) =>
      (domain.port ?? port) === port &&
      (domain.host.startsWith("*.") ? host.endsWith(domain.host.slice(1)) : host === domain.host),
  );
}
