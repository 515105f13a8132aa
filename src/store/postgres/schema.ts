import { refusal } from "../../kernel/errors.js";
import { hashOf } from "../rows.js";
import { FORMAT_VERSION, newerFormat, SCHEMA } from "../schema.js";
import type { Address } from "./address.js";
import type { Connection } from "./connection.js";
import { noKernel } from "./errors.js";

/** `receipts` has each client's latest commit, which tells it whether one that it never heard back from went through. */
const POSTGRES_SCHEMA = `
${SCHEMA.replaceAll(" TEXT", ' TEXT COLLATE "C"')}
CREATE TABLE kernel (format BIGINT NOT NULL, id TEXT NOT NULL, instance TEXT NOT NULL DEFAULT gen_random_uuid());
CREATE TABLE receipts (client TEXT PRIMARY KEY, serial BIGINT NOT NULL, at TIMESTAMPTZ NOT NULL DEFAULT now());
`;

/** The arguments of the advisory lock on one goal, or with no goal on the whole kernel. */
export function lockKey({ schema }: Address, goalId?: string): string {
  return `${hashOf(`loopx ${schema}`) >> 1}, ${goalId === undefined ? 0 : (hashOf(goalId) >> 1) | 1}`;
}

export function requireFormat(format: number, { url }: Address): void {
  if (format > FORMAT_VERSION) throw newerFormat(url, format);
}

export interface KernelIds {
  /** The registry's `kernel_id`, which a move carries along. */
  kernel: string;
  /** These tables, under whichever URL. */
  instance: string;
}

/** The kernel at this address. If there is none, one is made under `newId`, whole or not at all. */
export async function findKernel(connection: Connection, address: Address, newId?: string): Promise<KernelIds> {
  const tables = async (): Promise<string[]> => {
    const rows = await connection.query("SELECT tablename FROM pg_tables WHERE schemaname = ?", [address.schema]);
    return rows.map((row) => String(row.tablename));
  };
  if (!(await tables()).includes("kernel")) {
    if (newId === undefined) throw noKernel(address);
    // Two machines may connect at the same moment.
    await connection.script(`BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock(${lockKey(address)})`);
    const present = await tables();
    if (!present.includes("kernel")) await createKernel(connection, address, newId, present);
    await connection.script("COMMIT");
  }
  const [kernel] = await connection.query("SELECT * FROM kernel");
  if (!kernel?.format) throw occupied(address);
  requireFormat(Number(kernel.format), address);
  return { kernel: String(kernel.id), instance: String(kernel.instance) };
}

async function createKernel(connection: Connection, address: Address, id: string, present: string[]): Promise<void> {
  if (present.length > 0) throw occupied(address);
  const [server] = await connection.query(
    "SELECT current_setting('server_encoding') AS encoding, to_regnamespace(quote_ident(?))::text AS schema",
    [address.schema],
  );
  if (server?.encoding !== "UTF8" && server?.encoding !== "SQL_ASCII") {
    const message = `The database at ${address.url} has the encoding ${server?.encoding}, which cannot hold all text.`;
    throw refusal("store_unsuitable", message, "Make one with createdb --encoding UTF8 --template template0");
  }
  // IF NOT EXISTS would need the right to create schemas even where an administrator has made this one.
  await connection.script(`${server.schema ? "" : `CREATE SCHEMA "${address.schema}";`} ${POSTGRES_SCHEMA}`);
  await connection.query("INSERT INTO kernel (format, id) VALUES (?, ?)", [FORMAT_VERSION, id]);
}

function occupied({ schema, url }: Address): Error {
  return refusal(
    "store_unsuitable",
    `The schema ${schema} at ${url} has tables that are not a loopx kernel.`,
    "Name another by adding ?schema=NAME to the URL.",
  );
}
