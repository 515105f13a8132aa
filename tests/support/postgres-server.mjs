// A throwaway PostgreSQL on loopback, for the tests and the benchmark.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import pg from "pg";

const DEBIAN = "/usr/lib/postgresql";
export const PASSWORD = "s3cret:p@ss/w0rd";

/** The folder with the server's programs. */
export function findPostgres() {
  const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((a, b) => Number(b) - Number(a)) : [];
  return [...(process.env.PATH ?? "").split(":"), ...versions.map((version) => join(DEBIAN, version, "bin"))].find(
    (folder) => ["initdb", "postgres"].every((program) => existsSync(join(folder, program))),
  );
}

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

export class PostgresServer {
  folder = mkdtempSync(join(tmpdir(), "loopx-pg-"));
  port = 0;
  #schemas = 0;
  #settings = {};
  #child;
  // PostgreSQL refuses to run as root.
  #owner = process.getuid() === 0 ? { uid: idOfNobody("-u"), gid: idOfNobody("-g") } : {};

  /** `settings` are those of postgresql.conf, and `files` go into its data folder. */
  static async start(settings = {}, files = {}) {
    const server = new PostgresServer();
    server.#settings = settings;
    server.port = await freePort();
    server.#initialize(files);
    await server.resume();
    return server;
  }

  /** A URL with no password, for a schema that no other caller gets. */
  url({ port = this.port, schema = `s${++this.#schemas}` } = {}) {
    return `postgres://loopx@127.0.0.1:${port}/postgres?schema=${schema}`;
  }

  async sql(text) {
    const login = { host: "127.0.0.1", port: this.port, user: "loopx", password: PASSWORD, database: "postgres" };
    const client = new pg.Client({ ...login, ssl: false });
    await client.connect();
    try {
      return (await client.query(text)).rows;
    } finally {
      await client.end();
    }
  }

  /** As in a crash: there is no checkpoint, and the next start recovers from the log. */
  async halt() {
    if (this.#child.exitCode !== null || this.#child.signalCode !== null) return;
    this.#child.kill("SIGQUIT");
    await once(this.#child, "exit");
  }

  async resume() {
    const settings = { listen_addresses: "127.0.0.1", port: this.port, unix_socket_directories: "", ...this.#settings };
    const args = Object.entries(settings).flatMap(([name, value]) => ["-c", `${name}=${value}`]);
    const child = spawn(join(findPostgres(), "postgres"), ["-D", "data", ...args], this.#options("ignore"));
    this.#child = child;
    const stop = () => child.kill("SIGQUIT");
    process.once("exit", stop);
    child.once("exit", () => process.off("exit", stop));
    let log = "";
    await new Promise((resolve, reject) => {
      child.stderr.on("data", (chunk) => {
        log = (log + chunk).slice(-4000);
        if (log.includes("ready to accept connections")) resolve();
      });
      child.once("exit", () => reject(new Error(`PostgreSQL did not start:\n${log}`)));
    });
  }

  async dispose() {
    await this.halt();
    rmSync(this.folder, { recursive: true, force: true });
  }

  #initialize(files) {
    const own = (path) => this.#owner.uid && chownSync(path, this.#owner.uid, this.#owner.gid);
    const put = (name, content) => {
      writeFileSync(join(this.folder, name), content, { mode: 0o600 });
      own(join(this.folder, name));
    };
    own(this.folder);
    put("password", PASSWORD);
    const args = "-D data -U loopx --pwfile password -A scram-sha-256 -E UTF8 --no-locale --no-sync".split(" ");
    execFileSync(join(findPostgres(), "initdb"), args, this.#options("pipe"));
    for (const [name, content] of Object.entries(files)) put(join("data", name), content);
  }

  #options(stdout) {
    const env = { PATH: process.env.PATH, LC_ALL: "C" };
    return { ...this.#owner, cwd: this.folder, env, stdio: ["ignore", stdout, "pipe"] };
  }
}

function idOfNobody(flag) {
  return Number(execFileSync("id", [flag, "nobody"], { encoding: "utf8" }));
}
