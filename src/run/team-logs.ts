import { closeSync, openSync, readSync, statSync } from "node:fs";
import { StringDecoder } from "node:string_decoder";
import type { Session } from "../control/session.js";
import { laneLogPath } from "../runtime/lane/files.js";
import type { Screen } from "../runtime/lane/log.js";

/** How `LaneLog` begins a turn. Quoted output is indented, so it cannot pass for this. */
const TURN_START = /^▶ [\d:]+ (#\S+)?/;

interface Tail {
  offset: number;
  decoder: StringDecoder;
  /** The start of a line that is not whole yet. */
  rest: string;
  isShown: boolean;
}

/** Shows what other runners on this machine do in the turns of some todos, and nothing of their other turns. */
export class TeamLogs {
  private readonly tails = new Map<string, Tail>();

  constructor(
    private readonly session: Session,
    private readonly screen: Screen,
  ) {}

  /** Skips what a lane has logged so far. With `isShown`, it is in a turn that is wanted. */
  skip(laneId: string, isShown = false): void {
    const offset = statSync(this.pathOf(laneId), { throwIfNoEntry: false })?.size ?? 0;
    this.tails.set(laneId, { offset, decoder: new StringDecoder(), rest: "", isShown });
  }

  has(laneId: string): boolean {
    return this.tails.has(laneId);
  }

  /** `labels` name the todos, such as `#14`. */
  show(labels: Set<string>): void {
    for (const [laneId, tail] of this.tails) {
      const lines = (tail.rest + tail.decoder.write(this.readOn(laneId, tail))).split("\n");
      tail.rest = lines.pop() ?? "";
      for (const line of lines) {
        const start = TURN_START.exec(line);
        if (start) tail.isShown = labels.has(start[1] ?? "");
        if (tail.isShown && line) this.screen.write(`${start ? "\n" : ""}${line}\n`);
      }
    }
  }

  private readOn(laneId: string, tail: Tail): Buffer {
    const path = this.pathOf(laneId);
    const size = statSync(path, { throwIfNoEntry: false })?.size ?? 0;
    // A log that has shrunk was rotated.
    if (size < tail.offset) tail.offset = 0;
    const added = Buffer.alloc(size - tail.offset);
    if (added.length === 0) return added;
    const file = openSync(path, "r");
    try {
      const read = readSync(file, added, 0, added.length, tail.offset);
      tail.offset += read;
      return added.subarray(0, read);
    } finally {
      closeSync(file);
    }
  }

  private pathOf(laneId: string): string {
    return laneLogPath(this.session.project, this.session.goalId, laneId);
  }
}
