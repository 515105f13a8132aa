import { createHash } from "node:crypto";

export function shortHash(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 12);
}

/** Tells things apart. It is no secret, so it spares the kernel commands loading `crypto`. */
export function randomWord(): string {
  return Math.random().toString(36).slice(2, 10);
}
