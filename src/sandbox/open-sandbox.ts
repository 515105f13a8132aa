import type { Env } from "../system/files.js";

/** The sandbox of one agent run, `setup` or check. Paths are real and absolute, and the deepest rule for one wins. */
export interface OpenSandbox {
  /** All that can be written. */
  writable: string[];
  /** What cannot be read. All else on the machine can. */
  hidden: string[];
  /** What can be read, though it lies within a hidden folder, or only read, though it lies within a writable one. */
  readable: string[];
  /** The only hosts that can be reached. Absent if the network is open. */
  domains?: string[];
  /** For the confined commands alone: their caches and temporary folder. */
  variables: Env;
  /** Put before an argv, this confines it with loopx's own sandbox, in the folder that it is started in. */
  prefix: string[];
  /** Shows a denial that the sandbox or a command's output tells of, with the key that would permit it. */
  noteOutput(text: string): void;
  close(): Promise<void>;
}
