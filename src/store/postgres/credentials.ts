import { createHash } from "node:crypto";
import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import type { ConnectionOptions } from "node:tls";
import { messageOf, refusal } from "../../kernel/errors.js";
import { type Env, homeOf, readIfPresent, userStateFolder, writePrivateFile } from "../../system/files.js";
import type { Address, Secrets } from "./address.js";

export interface Password {
  value: string;
  /** Where it was found, for the error if it is refused. */
  source: string;
}

const GIVE_PASSWORD = "Set PGPASSWORD, or add a line to ~/.pgpass.";

/** Keeps the secrets of a URL outside the project, where later commands and lanes find them. Returns the file. */
export function saveSecrets(address: Address, env: Env): string | undefined {
  const names = (Object.keys(address.secrets) as (keyof Secrets)[]).filter((name) => address.secrets[name]);
  for (const name of names) writePrivateFile(secretFile(address, name, env), address.secrets[name] ?? "");
  return names[0] && secretFile(address, names[0], env);
}

export function findPassword(address: Address, env: Env): Password {
  if (address.secrets.password) return { value: address.secrets.password, source: "the URL" };
  if (env.PGPASSWORD) return { value: env.PGPASSWORD, source: "PGPASSWORD" };
  const savedAt = secretFile(address, "password", env);
  const saved = readIfPresent(savedAt);
  if (saved) return { value: saved, source: savedAt };
  const listed = passwordInFile(address);
  if (listed) return { value: listed, source: address.passfile };
  throw refusal("store_login_refused", `${address.url} asks for a password.`, GIVE_PASSWORD);
}

/** Node's options for what libpq means by each `sslmode`. */
export function tlsOptions(address: Address, env: Env): ConnectionOptions {
  const contents = (given: string | undefined, usualName: string): Buffer | undefined => {
    const usual = join(homeOf(env), ".postgresql", usualName);
    const path = given ?? (existsSync(usual) ? usual : undefined);
    try {
      return path === undefined ? undefined : readFileSync(path);
    } catch (error) {
      throw refusal("store_tls", `A file for TLS cannot be read: ${messageOf(error)}.`, "Check its path and mode.");
    }
  };
  const trustsSystem = address.sslrootcert === "system";
  const ca = trustsSystem ? undefined : contents(address.sslrootcert, "root.crt");
  const checksName = trustsSystem || address.sslmode === "verify-full";
  if (address.sslmode === "verify-ca" && !ca && !trustsSystem)
    throw refusal("store_tls", "sslmode=verify-ca needs a root certificate.", "Name one with sslrootcert.");
  return {
    ca,
    cert: contents(address.sslcert, "postgresql.crt"),
    key: contents(address.sslkey, "postgresql.key"),
    passphrase: address.secrets.sslpassword ?? readIfPresent(secretFile(address, "sslpassword", env)),
    rejectUnauthorized: checksName || (ca !== undefined && !isTlsOptional(address)),
    ...(checksName ? { host: address.host } : { checkServerIdentity: () => undefined }),
  };
}

export function isTlsOptional({ sslmode, sslrootcert }: Address): boolean {
  return (sslmode === "allow" || sslmode === "prefer") && sslrootcert !== "system";
}

function secretFile({ host, port, user }: Address, name: keyof Secrets, env: Env): string {
  const login = createHash("sha256")
    .update(JSON.stringify([host, port, user]))
    .digest("hex");
  return join(userStateFolder(env), "logins", `${login.slice(0, 16)}.${name}`);
}

/** Lines are `host:port:database:user:password`, where `*` matches anything and `\` escapes. */
function passwordInFile({ passfile, host, port, dbname, user }: Address): string | undefined {
  const text = readIfPresent(passfile);
  if (text === undefined) return undefined;
  if (statSync(passfile).mode & 0o077)
    throw refusal("store_login_refused", `Others can read ${passfile}, so it is not used.`, "Give it the mode 600.");
  const wanted = [host.startsWith("/") ? "localhost" : host, String(port), dbname, user];
  for (const line of text.split(/\r?\n/)) {
    const fields = [...`${line}:`.matchAll(/((?:\\.|[^:\\])*):/g)].map(([, field = ""]) =>
      field.replace(/\\(.)/g, "$1"),
    );
    if (wanted.every((value, index) => fields[index] === "*" || fields[index] === value)) return fields[4];
  }
  return undefined;
}
