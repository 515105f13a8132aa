// Codex can hand its commands and its file access to `codex exec-server`. That one runs in the sandbox, where it may
// have no network, and Codex reaches it only by WebSocket. So this carries messages between a socket and its stdio.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { createInterface } from "node:readline";
import { type WebSocket, WebSocketServer } from "ws";
import type { RunningProcess } from "../../system/executor.js";

export interface ExecServer {
  /** Its path is a secret, since any user of the machine can reach the port. */
  url: string;
  close(): Promise<void>;
}

/** Calls `start` for each connection. With no process, the connection is closed. */
export async function serveExec(start: () => Promise<RunningProcess | undefined>): Promise<ExecServer> {
  const path = `/${randomUUID()}`;
  const server = new WebSocketServer({ host: "127.0.0.1", port: 0, path });
  const connections: Promise<void>[] = [];
  server.on("connection", (socket) => {
    socket.on("error", () => socket.terminate()).pause();
    connections.push(
      start()
        .then((child) => child && carry(socket, child))
        .catch(() => {})
        .finally(() => socket.terminate()),
    );
  });
  await once(server, "listening");
  return {
    url: `ws://127.0.0.1:${(server.address() as AddressInfo).port}${path}`,
    async close() {
      server.close();
      for (const socket of server.clients) socket.terminate();
      await Promise.all(connections);
    },
  };
}

function carry(socket: WebSocket, child: RunningProcess): Promise<void> {
  child.stderr?.resume();
  if (!child.stdout || socket.readyState !== socket.OPEN) return child.end();
  createInterface({ input: child.stdout }).on("line", (line) => socket.send(line));
  socket.on("message", (message) => child.stdin?.write(`${message}\n`));
  socket.on("close", () => void child.end()).resume();
  return child.ended;
}
