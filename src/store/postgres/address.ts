import { userInfo } from "node:os";
import { join, resolve } from "node:path";
import { badInput, type LoopxError } from "../../kernel/errors.js";
import { type Env, homeOf } from "../../system/files.js";
import { suggest } from "../../system/suggest.js";

/** What a URL may say, by libpq's names, and the environment variable that is the default for each. */
const PARAMETERS = {
  host: "PGHOST",
  port: "PGPORT",
  dbname: "PGDATABASE",
  user: "PGUSER",
  password: "PGPASSWORD",
  passfile: "PGPASSFILE",
  sslmode: "PGSSLMODE",
  sslrootcert: "PGSSLROOTCERT",
  sslcert: "PGSSLCERT",
  sslkey: "PGSSLKEY",
  sslpassword: undefined,
  channel_binding: "PGCHANNELBINDING",
  connect_timeout: "PGCONNECT_TIMEOUT",
  application_name: "PGAPPNAME",
  options: "PGOPTIONS",
  schema: undefined,
} as const;
type Parameter = keyof typeof PARAMETERS;
type Settings = Partial<Record<Parameter, string>>;

const SSL_MODES = ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"] as const;
const SECRETS: Parameter[] = ["password", "sslpassword"];
const FILES: Parameter[] = ["passfile", "sslrootcert", "sslcert", "sslkey"];
const URL_PARTS =
  /^postgres(?:ql)?:\/\/(?:([^:/?]*)(?::([^/?]*))?@)?(?:\[([\da-f:.]+)\]|([^:/?@,\s]*))(?::([^/?@]*))?(?:\/([^?@]*))?(?:\?([^@]*))?$/i;

export type Secrets = Pick<Settings, "password" | "sslpassword">;

/** Where a store is in PostgreSQL, with every default filled in. */
export interface Address extends Omit<Settings, "port" | "connect_timeout" | keyof Secrets> {
  /** The URL without its secrets: the only form that is ever stored or shown. */
  url: string;
  /** The secrets that the URL had. */
  secrets: Secrets;
  host: string;
  port: number;
  dbname: string;
  user: string;
  passfile: string;
  schema: string;
  sslmode: (typeof SSL_MODES)[number];
  connect_timeout: number;
}

export function parseAddress(text: string, env: Env): Address {
  const given = settingsIn(text.trim());
  const inherited = Object.entries(PARAMETERS).map(([name, variable]) => [name, variable && env[variable]]);
  const all: Settings = { ...Object.fromEntries(inherited.filter(([, value]) => value)), ...given };
  const { password: _, sslpassword: __, ...settings } = all;
  const { port = "5432", connect_timeout = "5", schema = "loopx", user = env.USER || userInfo().username } = settings;
  const sslmode = SSL_MODES.find((mode) => mode === (settings.sslmode ?? "prefer"));
  if (!sslmode) throw badUrl(`Its sslmode is none of ${SSL_MODES.join(", ")}.`);
  if (!/^\d+$/.test(port) || Number(port) < 1 || Number(port) > 65_535)
    throw badUrl("Its port is not a number from 1 to 65535.");
  if (!/^\d{1,5}$/.test(connect_timeout)) throw badUrl("Its connect_timeout is not a whole number of seconds.");
  if (!/^(?!pg_)[a-z_][a-z\d_]{0,47}$/.test(schema))
    throw badUrl("Its schema must be up to 48 small letters, digits and _, and start with neither a digit nor pg_.");
  return {
    ...settings,
    url: publicUrl(given),
    secrets: { password: given.password, sslpassword: given.sslpassword },
    host: settings.host ?? "localhost",
    port: Number(port),
    dbname: settings.dbname ?? user,
    user,
    passfile: settings.passfile ?? join(homeOf(env), ".pgpass"),
    schema,
    sslmode,
    connect_timeout: Number(connect_timeout),
  };
}

function settingsIn(text: string): Settings {
  const match = URL_PARTS.exec(text);
  if (!match) throw badUrl(/^postgres(ql)?:\/\//i.test(text) ? "It cannot be parsed." : "It is not a PostgreSQL URL.");
  const [, user, password, ipv6, host, port, dbname, query = ""] = match;
  const pairs = Object.entries({ user, password, host: ipv6 ?? host, port, dbname });
  for (const pair of query.split("&").filter(Boolean)) {
    const [name = "", value] = pair.split(/=(.*)/s);
    if (value === undefined) throw badUrl("One of its parameters has no value.");
    const known = Object.keys(PARAMETERS);
    if (!known.includes(name))
      throw badInput("bad_store", `The store's URL has an unknown parameter, ${name}.`, suggest(name, known));
    pairs.push([name, value]);
  }
  const settings: Settings = Object.fromEntries(
    pairs.flatMap(([name, value]) => (value ? [[name, decoded(value)]] : [])),
  );
  // Lanes and their agents run in other folders.
  for (const name of FILES) {
    const path = settings[name];
    if (path && path !== "system") settings[name] = resolve(path);
  }
  return settings;
}

function decoded(value: string): string {
  try {
    return decodeURIComponent(value);
  } catch {
    throw badUrl("It has a % that starts no escape.");
  }
}

function publicUrl({ user, host = "", port, dbname, ...others }: Settings): string {
  const encode = encodeURIComponent;
  const query = Object.entries(others)
    .filter(([name]) => !SECRETS.includes(name as Parameter))
    .map(([name, value]) => `${name}=${encode(value).replaceAll("%2F", "/")}`);
  return [
    "postgres://",
    user && `${encode(user)}@`,
    /^[\da-f.]*:[\da-f:.]*$/i.test(host) ? `[${host}]` : encode(host),
    port && `:${port}`,
    dbname && `/${encode(dbname)}`,
    query.length > 0 ? `?${query.join("&")}` : "",
  ].join("");
}

/** It never quotes the URL, since in one that is malformed any part may be the password. */
function badUrl(cause: string): LoopxError {
  const hint =
    "Write postgres://USER@HOST:PORT/DATABASE, with any / ? @ or % inside a part percent-encoded, or sqlite.";
  return badInput("bad_store", `The store's URL is wrong. ${cause}`, hint);
}
