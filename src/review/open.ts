import type { Session } from "../control/session.js";

export interface OpenInput {
  /** A todo or a lane. The tip when absent. */
  name?: string;
  /** The user's shell when empty. */
  command?: string[];
  /** Told what is being prepared, and then where the checkout is and which port it has. */
  say?(text: string): void;
}

export interface Opened {
  commit: string;
  port: number;
  exit_code: number;
  /** Where edits made there are kept. */
  saved_ref: string | null;
}

/** Runs a shell or a command on this process's terminal, in a throwaway checkout that is set up. */
export function openWork(_session: Session, _input: OpenInput): Promise<Opened> {
  throw new Error("Not built yet");
}
