import { once } from "node:events";
import { createServer, request } from "node:http";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { hostName, parseDomain, permits } from "../../src/config/domains.js";
import { startProxy } from "../../src/sandbox/network/proxy.js";
import { FileServer } from "../support/confined.js";

test.each([
  ["example.com", "EXAMPLE.com.", 443, true],
  ["example.com", "api.example.com", 443, false],
  ["*.example.com", "a.b.example.com", 443, true],
  ["*.example.com", "example.com", 443, false],
  ["*.example.com", "badexample.com", 443, false],
  ["example.com:8443", "example.com", 443, false],
  ["127.0.0.1:5432", "localhost", 5432, true],
  ["localhost:5432", "[::1]", 5433, false],
  ["bücher.example", "xn--bcher-kva.example", 80, true],
])("%s lets through %s:%i: %s", (entry, host, port, expected) => {
  expect(permits([parseDomain(entry)], hostName(host), port)).toBe(expected);
});

async function proxyFor(entries: string[], env = {}) {
  const denied: string[] = [];
  const onDenied = (entry: string) => `denied ${denied.push(entry)}`;
  const { port, close } = await startProxy({ domains: entries.map(parseDomain), env, onDenied });
  onTestFinished(close);
  const get = async (path: string) => {
    const [answer] = await once(request({ host: "127.0.0.1", port, path }).end(), "response");
    return `${answer.statusCode} ${await text(answer)}`.trim();
  };
  const tunnel = async (path: string) => {
    const [answer, socket] = await once(request({ host: "127.0.0.1", port, path, method: "CONNECT" }).end(), "connect");
    if (answer.statusCode !== 200) return String(answer.statusCode);
    socket.write("GET / HTTP/1.0\r\n\r\n");
    return (await text(socket)).split("\r\n").at(-1);
  };
  return { denied, get, tunnel };
}

test("requests and tunnels reach a listed port, and no other", async () => {
  const [listed, unlisted] = [await new FileServer().start(), await new FileServer().start()];
  const { denied, get, tunnel } = await proxyFor([`localhost:${listed.port}`]);
  expect([await get(listed.url), await tunnel(`127.0.0.1:${listed.port}`)]).toEqual(["200 hello", "hello"]);
  expect([await get(unlisted.url), await tunnel(`127.0.0.1:${unlisted.port}`)]).toEqual(["403 denied 1", "403"]);
  expect([await get("/"), await tunnel("nonsense")]).toEqual(["403 That is not an address.", "403"]);
  expect(denied).toEqual([`localhost:${unlisted.port}`, `localhost:${unlisted.port}`]);
  expect(unlisted.requests).toEqual([]);
});

test("it goes through the user's own proxy, with their login", async () => {
  const seen = ({ url, headers }) => `${url} ${atob(headers["proxy-authorization"].slice(6))}`;
  const upstream = createServer((incoming, reply) => reply.end(seen(incoming))).on("connect", (incoming, socket) => {
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    socket.once("data", () => socket.end(seen(incoming)));
  });
  await once(upstream.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void upstream.close());
  const url = `http://me:p%40ss@127.0.0.1:${upstream.address().port}`;
  const { get, tunnel } = await proxyFor(["*.invalid"], { http_proxy: url, HTTPS_PROXY: url });
  expect(await get("http://a.invalid/b?c")).toBe("200 http://a.invalid/b?c me:p@ss");
  expect(await tunnel("a.invalid:443")).toBe("a.invalid:443 me:p@ss");
});
