// The one way out of a sandbox that has `domains`: an HTTP proxy in the runner, which connects only to those.
import { once } from "node:events";
import { createServer, type IncomingMessage, request } from "node:http";
import { type AddressInfo, connect, type Socket } from "node:net";
import { type Duplex, pipeline } from "node:stream";
import { type Domain, hostName, LOOPBACK, permits } from "../../config/domains.js";
import type { Env } from "../../system/files.js";

export interface ProxySettings {
  domains: Domain[];
  /** A Unix socket to listen on. Without one it takes a loopback port. */
  socket?: string;
  /** Names the user's own proxy, if they have one. */
  env: Env;
  /** Returns the text of the refusal. */
  onDenied(entry: string): string;
}

interface Target {
  host: string;
  port: number;
}

export async function startProxy(settings: ProxySettings): Promise<{ port?: number; close(): void }> {
  const { domains, socket, env, onDenied } = settings;
  const refusalOf = (target: Target | undefined): string | undefined => {
    if (!target) return "That is not an address.";
    const { host, port } = target;
    if (permits(domains, host, port)) return undefined;
    return onDenied(host !== LOOPBACK && (port === 443 || port === 80) ? host : `${host}:${port}`);
  };
  const server = createServer({ requestTimeout: 0 }, (incoming, reply) => {
    const url = URL.canParse(incoming.url ?? "") ? new URL(incoming.url ?? "") : undefined;
    const target = url?.protocol === "http:" ? targetOf(`${url.hostname}:${url.port || 80}`) : undefined;
    const refusal = refusalOf(target);
    if (refusal || !url || !target) return void reply.writeHead(403).end(`${refusal}\n`);
    const upstream = upstreamFor(target, env.http_proxy || env.HTTP_PROXY, env);
    const headers = { ...withoutProxyHeaders(incoming), host: url.host, ...upstream?.headers };
    const path = upstream ? url.href : `${url.pathname}${url.search}`;
    const outgoing = request({
      ...addressOf(upstream ?? target),
      method: incoming.method,
      path,
      headers,
      agent: false,
    });
    outgoing.on("response", (answer) =>
      pipeline(answer, reply.writeHead(answer.statusCode ?? 502, answer.rawHeaders), ignore),
    );
    outgoing.on("error", (error) => (reply.headersSent ? reply.destroy() : reply.writeHead(502).end(error.message)));
    reply.on("close", () => outgoing.destroy());
    incoming.pipe(outgoing);
  });
  server.on("connect", ({ url = "" }: IncomingMessage, client: Duplex, head: Buffer) => {
    const target = targetOf(url);
    const refusal = refusalOf(target);
    if (refusal || !target) return void client.end(`HTTP/1.1 403 Forbidden\r\n\r\n${refusal}\n`);
    tunnel(target, env).then(
      (remote) => {
        client.write("HTTP/1.1 200 OK\r\n\r\n");
        remote.write(head);
        pipeline(client, remote, client, ignore);
      },
      () => client.end("HTTP/1.1 502 Bad Gateway\r\n\r\n"),
    );
  });
  const open = new Set<Socket>();
  server.on("connection", (each) => open.add(each.on("error", ignore).on("close", () => open.delete(each))));
  await once(server.listen(socket ?? { host: "127.0.0.1", port: 0 }), "listening");
  return {
    port: socket ? undefined : (server.address() as AddressInfo).port,
    close() {
      server.close();
      for (const each of open) each.destroy();
    },
  };
}

function ignore(): void {}

function targetOf(authority: string): Target | undefined {
  const [, name, port] = /^([^\s/@?#\\]+):(\d{1,5})$/.exec(authority) ?? [];
  return name && URL.canParse(`http://${name}:${port}`) ? { host: hostName(name), port: Number(port) } : undefined;
}

function addressOf({ host, port }: Target): Target & { autoSelectFamily: boolean } {
  return { host: host.replace(/^\[|\]$/g, ""), port, autoSelectFamily: true };
}

function withoutProxyHeaders({ headers }: IncomingMessage): IncomingMessage["headers"] {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !name.startsWith("proxy-")));
}

async function tunnel(target: Target, env: Env): Promise<Socket> {
  const upstream = upstreamFor(target, env.https_proxy || env.HTTPS_PROXY, env);
  if (!upstream) {
    const socket = connect({ ...addressOf(target), allowHalfOpen: true });
    await once(socket, "connect");
    return socket;
  }
  const path = `${target.host}:${target.port}`;
  const asking = request({
    ...addressOf(upstream),
    method: "CONNECT",
    path,
    headers: { host: path, ...upstream.headers },
  });
  const [answer, socket, head] = (await once(asking.end(), "connect")) as [IncomingMessage, Socket, Buffer];
  socket.unshift(head);
  if (answer.statusCode === 200) return socket;
  socket.destroy();
  throw new Error(`The proxy answered ${answer.statusCode}.`);
}

/** The user's own proxy, unless NO_PROXY names the host. */
function upstreamFor(
  { host }: Target,
  given: string | undefined,
  env: Env,
): (Target & { headers: object }) | undefined {
  const address = given?.includes("://") ? given : `http://${given}`;
  const direct = (env.no_proxy || env.NO_PROXY || "").split(/[\s,]+/).map((entry) => entry.replace(/^\*?\./, ""));
  const isDirect = [LOOPBACK, ...direct].some((entry) => entry === "*" || `.${host}`.endsWith(`.${entry}`));
  if (!given || isDirect || !URL.canParse(address)) return undefined;
  const { hostname, port, username, password } = new URL(address);
  const login = Buffer.from(unescape(`${username}:${password}`), "latin1").toString("base64");
  return {
    host: hostname,
    port: Number(port || 80),
    headers: username ? { "proxy-authorization": `Basic ${login}` } : {},
  };
}
