import { closeSync, constants, fstatSync, openSync, readdirSync, readSync } from "node:fs";
import { StringDecoder } from "node:string_decoder";
import * as z from "zod/mini";
import { parseJson } from "../../system/json.js";
import { lineSplitter } from "../../system/process.js";

const CHUNK_BYTES = 1 << 16;

/** A string in a CLI's output. Formats drift, so one that is absent is empty and does not lose the whole record. */
export const text = z.catch(z.string(), "");

/** The arguments of a tool call. */
export const toolInput = z.catch(z.record(z.string(), z.unknown()), {});

/** Passes on the records that fit the schema. CLIs print many others, which loopx has no use for. */
export function matching<T>(schema: z.ZodMiniType<T>, take: (record: T) => void): (record: unknown) => void {
  return (record) => {
    const parsed = schema.safeParse(record);
    if (parsed.success) take(parsed.data);
  };
}

/** Turns chunks of JSON Lines into records. CLIs mix in plain lines, which go to `onText`. */
export function jsonLines(
  onRecord: (record: unknown) => void,
  onText?: (line: string) => void,
): ReturnType<typeof lineSplitter> {
  return lineSplitter((line) => {
    const record = line.startsWith("{") ? parseJson(line) : undefined;
    if (record === undefined) onText?.(line);
    else onRecord(record);
  });
}

/** Follows a JSON Lines file that another program appends to, and that may not exist yet. */
export class LogTail {
  private readonly decoder = new StringDecoder("utf8");
  private readonly lines: ReturnType<typeof lineSplitter>;
  private path?: string;
  private offset = 0;

  constructor(
    private readonly find: () => string | undefined,
    onRecord: (record: unknown) => void,
  ) {
    this.lines = jsonLines(onRecord);
  }

  /** Calls `onRecord` for each record that has been completed since the last call. */
  read(): void {
    this.path ??= this.find();
    const file = this.path === undefined ? undefined : openIfReadable(this.path);
    if (file === undefined) return;
    try {
      const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
      for (;;) {
        const size = readSync(file, buffer, 0, CHUNK_BYTES, this.offset);
        if (size === 0) return;
        this.offset += size;
        this.lines.push(this.decoder.write(buffer.subarray(0, size)));
      }
    } finally {
      closeSync(file);
    }
  }
}

function openIfReadable(path: string): number | undefined {
  try {
    // A confined agent could put a pipe in its log's place, and opening that would block.
    const file = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    if (fstatSync(file).isFile()) return file;
    closeSync(file);
    return undefined;
  } catch {
    return undefined;
  }
}

/** The names in a folder, last first, which is newest first where they are dates. None if it cannot be read. */
export function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder).sort().reverse();
  } catch {
    return [];
  }
}
