// Ink's own input hook knows neither the mouse nor pasted text, and takes a burst of keys for one.

/** `raw` is what the terminal sent, for passing on. A mouse position counts from 0. */
export type Input = { raw: string } & (
  | { type: "key"; name: string }
  | { type: "paste"; text: string }
  | { type: "mouse"; action: "click" | "up" | "down" | "other"; x: number; y: number }
);

/** How long the rest of an escape sequence may take before Esc counts as a key. */
const ESCAPE_MS = 25;
/** After this long a paste whose end never came is taken as it is. */
const PASTE_MS = 2000;
const [PASTE_START, PASTE_END] = ["\x1b[200~", "\x1b[201~"];
// biome-ignore-start lint/suspicious/noControlCharactersInRegex: these read escape sequences
const TOKEN = /^(?:\x1b\[[0-?]*[ -/]*[@-~]|\x1bO[@-~]|\x1b[bf\r\x7f]|.)/su;
const UNFINISHED = /^\x1b(?:\[[0-?]*[ -/]*|O)?$/;
const MOUSE = /^\x1b\[<(\d+);(\d+);(\d+)([Mm])$/;
const CURSOR_KEY = /^\x1b[[O](?:\d+;\d+)?([A-DHFZ])$|^\x1b\[(\d+)(?:;\d+)?~$/;
// biome-ignore-end lint/suspicious/noControlCharactersInRegex: these read escape sequences

const CURSOR_NAMES: Record<string, string> = {
  A: "Up",
  B: "Down",
  C: "Right",
  D: "Left",
  H: "Home",
  F: "End",
  Z: "Shift-Tab",
  1: "Home",
  3: "Delete",
  4: "End",
  5: "PgUp",
  6: "PgDn",
  7: "Home",
  8: "End",
};
const NAMES: Record<string, string> = {
  "\r": "Enter",
  "\n": "Enter",
  "\t": "Tab",
  "\x7f": "Backspace",
  "\b": "Backspace",
  "\x1b": "Esc",
  "\x1bb": "Alt-b",
  "\x1bf": "Alt-f",
  "\x1b\r": "Alt-Enter",
  "\x1b\x7f": "Ctrl-w",
};

/** Turns what a terminal sends, in whatever pieces, into inputs. */
export class InputDecoder {
  private pending = "";
  private timer?: NodeJS.Timeout;

  constructor(private readonly emit: (input: Input) => void) {}

  push(data: string, force = false): void {
    clearTimeout(this.timer);
    this.pending += data;
    while (this.pending) {
      const isPaste = this.pending.startsWith(PASTE_START);
      const end = isPaste ? this.pending.indexOf(PASTE_END) : 0;
      if (!force && (end < 0 || UNFINISHED.test(this.pending))) {
        this.timer = setTimeout(() => this.push("", true), isPaste ? PASTE_MS : ESCAPE_MS).unref();
        return;
      }
      const pasteLength = end < 0 ? Infinity : end + PASTE_END.length;
      const length = isPaste ? pasteLength : (TOKEN.exec(this.pending)?.[0].length ?? 1);
      const raw = this.pending.slice(0, length);
      this.pending = this.pending.slice(length);
      this.emit(isPaste ? pasteOf(raw) : inputOf(raw));
    }
  }
}

/** The character that a key types, if it does. */
export function typed(input: Input): string | undefined {
  if (input.type === "paste") return input.text;
  return input.type === "key" && [...input.name].length === 1 ? input.name : undefined;
}

function pasteOf(raw: string): Input {
  const text = raw.slice(PASTE_START.length).replace(PASTE_END, "").replace(/\r\n?/g, "\n");
  return { type: "paste", text, raw };
}

function inputOf(raw: string): Input {
  const [, button, x, y, kind] = MOUSE.exec(raw) ?? [];
  if (kind) {
    const action =
      kind === "m" ? "other" : (({ 0: "click", 64: "up", 65: "down" } as const)[Number(button)] ?? "other");
    return { type: "mouse", action, x: Number(x) - 1, y: Number(y) - 1, raw };
  }
  const [, letter, number] = CURSOR_KEY.exec(raw) ?? [];
  const control = raw.length === 1 && raw < " " && `Ctrl-${String.fromCharCode(raw.charCodeAt(0) + 64).toLowerCase()}`;
  return { type: "key", name: NAMES[raw] ?? CURSOR_NAMES[letter ?? number ?? ""] ?? (control || raw), raw };
}
