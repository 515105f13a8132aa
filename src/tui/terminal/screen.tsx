import { Writable } from "node:stream";
import { type Instance, render } from "ink";
import type { ReactNode } from "react";
import { lookOf } from "../ansi.js";
import { UNUSUAL } from "../glyphs.js";
import type { Size } from "../state.js";
import { cells, graphemes } from "../text.js";
import { LookContext } from "../views/lines.js";
import { type Input, InputDecoder } from "./input.js";

// The alternate screen, no cursor, no wrapping at the margin, clicks and the wheel, and marked pastes.
const ENTER = "\x1b[?1049h\x1b[?25l\x1b[?7l\x1b[?1000h\x1b[?1006h\x1b[?2004h";
const LEAVE = "\x1b[?2004l\x1b[?1006l\x1b[?1000l\x1b[?7h\x1b[0m\x1b[?25h\x1b[?1049l";
const [BEGIN_UPDATE, END_UPDATE] = ["\x1b[?2026h", "\x1b[?2026l"];
// biome-ignore lint/suspicious/noControlCharactersInRegex: it finds escape sequences
const STYLE = /(\x1b\[[\d;]*m)/;

/**
 * The whole terminal, put back as it was however the process ends. Ink lays out each frame, and this writes the rows
 * that changed: left to itself, Ink clears the screen for every frame as tall as the terminal, and draws none under CI.
 */
export class Screen {
  onInput: (input: Input) => void = () => {};
  onResize: () => void = () => {};
  /** Rejects if a view throws. */
  readonly failure: Promise<never>;
  private readonly decoder = new InputDecoder((input) => this.onInput(input));
  private readonly look = lookOf(process.env);
  private readonly frames = new Writable({
    decodeStrings: false,
    write: (frame: string, _, done) => done(void this.write(frame.split("\n"))),
  });
  private readonly ink: Instance;
  private shown: string[] = [];
  private active = false;

  constructor() {
    const stdout = Object.assign(this.frames, this.size) as NodeJS.WriteStream;
    const options = { debug: true, patchConsole: false, exitOnCtrlC: false, isScreenReaderEnabled: false };
    this.ink = render(null, { stdout, ...options });
    this.failure = this.ink.waitUntilExit().then(() => new Promise<never>(() => {}));
    process.on("exit", this.leave).on("SIGTSTP", this.suspend);
    process.stdout.on("resize", this.repaint);
    // A terminal that has gone away also sends SIGHUP, which ends the dashboard.
    process.stdin.setEncoding("utf8").on("error", () => {});
    this.enter();
  }

  get size(): Size {
    return { columns: process.stdout.columns || 80, rows: process.stdout.rows || 24 };
  }

  draw(view: ReactNode): void {
    if (!this.active) return;
    Object.assign(this.frames, this.size);
    this.ink.rerender(<LookContext value={this.look}>{view}</LookContext>);
  }

  /** Gives the terminal to another program for a while. */
  async lend<T>(work: () => Promise<T>): Promise<T> {
    this.leave();
    try {
      return await work();
    } finally {
      this.enter();
    }
  }

  /** Stops the job, as Ctrl-Z does elsewhere. Where no shell could resume it, the system ignores the signal. */
  readonly suspend = (): void => {
    const wasActive = this.active;
    this.leave();
    process.off("SIGTSTP", this.suspend);
    process.kill(0, "SIGTSTP");
    process.on("SIGTSTP", this.suspend);
    if (wasActive) this.enter();
  };

  readonly repaint = (): void => {
    this.shown = [];
    this.onResize();
  };

  close(): void {
    this.leave();
    this.ink.unmount();
    process.off("exit", this.leave).off("SIGTSTP", this.suspend);
    process.stdout.off("resize", this.repaint);
  }

  private readonly read = (data: string): void => this.decoder.push(data);

  private enter(): void {
    this.active = true;
    process.stdin.setRawMode(true).on("data", this.read).resume();
    process.stdout.write(ENTER);
    this.repaint();
    // The terminal may have changed its size meanwhile, and Node looks again only on this signal.
    process.kill(process.pid, "SIGWINCH");
  }

  private readonly leave = (): void => {
    if (!this.active) return;
    this.active = false;
    process.stdout.write(LEAVE);
    process.stdin.off("data", this.read).setRawMode(false).pause();
  };

  private write(rows: string[]): void {
    if (!this.active) return;
    const changes = rows.map((row, index) =>
      row === this.shown[index] ? "" : `\x1b[${index + 1}H\x1b[2K${pinned(row)}`,
    );
    this.shown = rows;
    if (changes.some(Boolean)) process.stdout.write(`${BEGIN_UPDATE}${changes.join("")}${END_UPDATE}`);
  }
}

/** Terminals disagree on the width of emoji, so each wide character is followed by a move to where it should end. */
function pinned(row: string): string {
  let column = 1;
  const pin = (text: string): string => {
    if (!UNUSUAL.test(text)) {
      column += text.length;
      return text;
    }
    const each = (grapheme: string): string => {
      column += cells(grapheme);
      return cells(grapheme) > 1 || grapheme.length > 1 ? `${grapheme}\x1b[${column}G` : grapheme;
    };
    return graphemes(text).map(each).join("");
  };
  return row
    .split(STYLE)
    .map((piece, index) => (index % 2 === 0 ? pin(piece) : piece))
    .join("");
}
