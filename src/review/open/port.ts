// A block of ports that no other opened checkout on this machine has, whichever project it is of.

import { createServer, type Server } from "node:net";
import { hasCode, refusal } from "../../kernel/errors.js";
import { PORTS } from "../../runtime/lane/env.js";

/** These lie past the lanes' ports, and below those that the system hands out. */
const FIRST = PORTS.first + PORTS.blocks * PORTS.perLane;
const BLOCKS = 64;
const FIRST_LOCK = FIRST + BLOCKS * PORTS.perLane;

/** A block is held by listening on a further port, since its app may not have started yet. A crash frees that too. */
export async function reservePort(): Promise<{ port: number; release(): Promise<void> }> {
  for (let block = 0; block < BLOCKS; block++) {
    const port = FIRST + block * PORTS.perLane;
    const lock = await listen(FIRST_LOCK + block, "127.0.0.1");
    if (lock === "taken") continue;
    const release = (): Promise<void> => close(lock);
    if (await isFree(port)) return { port, release };
    await release();
  }
  throw refusal("no_port", `No port from ${FIRST} to ${FIRST_LOCK} is free.`, "Close another loopx open.");
}

async function isFree(port: number): Promise<boolean> {
  for (const host of ["127.0.0.1", "::1"]) {
    const server = await listen(port, host);
    if (server === "taken") return false;
    await close(server);
  }
  return true;
}

/** Undefined where this machine has no such address. */
function listen(port: number, host: string): Promise<Server | "taken" | undefined> {
  return new Promise((resolve) => {
    const server = createServer((socket) => socket.destroy()).unref();
    server.on("error", (error) => resolve(hasCode(error, "EADDRINUSE") ? "taken" : undefined));
    server.listen(port, host, () => resolve(server));
  });
}

function close(server: Server | undefined): Promise<void> {
  return new Promise((resolve) => (server ? server.close(() => resolve()) : resolve()));
}
