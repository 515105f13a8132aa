// A confined `loopx` asks its runner to run the command. They exchange files, since the agents' own sandboxes allow no
// sockets. Requests and replies have a folder each, so the runner never writes where a confined command can.
import { join } from "node:path";

/** Inside a sandbox: the folder through which the runner is reached. */
export const RELAY_VARIABLE = "LOOPX_RELAY";
/** Set for the `loopx` that a runner starts for a sandbox. */
export const RELAYED_VARIABLE = "LOOPX_RELAYED";

export interface RelayRequest {
  args: string[];
  /** The text of the file that the command names, which is read inside the sandbox. */
  input?: string;
}

export interface RelayReply {
  code: number;
  stdout: string;
  stderr: string;
}

export const requestsIn = (folder: string): string => join(folder, "requests");
export const repliesIn = (folder: string): string => join(folder, "replies");
