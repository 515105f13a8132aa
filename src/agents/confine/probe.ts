import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Lane } from "../../config/team.js";
import { TEAM_FILE } from "../../config/team.js";
import { printable, tail } from "../../kernel/text.js";
import type { SandboxProblem } from "../../sandbox/machine.js";
import { type Env, fileStamp, findProgram, removeFolder } from "../../system/files.js";
import { localExecutor } from "../../system/local-executor.js";
import { runProcess } from "../../system/process.js";
import type { AgentResult } from "../adapter.js";

const PROBE_MS = 60_000;
/** Each build of a CLI that has passed. One that is upgraded under a running team is tried again. */
const passed = new Set<string>();

/** Runs the CLI in an empty folder, with these variables added. */
export type Trial = (args: string[], env: Env) => Promise<void>;

/**
 * A CLI that ignored the setting which confines its commands would run them with all the user's rights, and say
 * nothing. So `obeys` tries that setting.
 */
export async function probe(
  { name, install, env }: { name: string; install: string; env: Env },
  obeys: (trial: Trial, folder: string) => Promise<boolean>,
): Promise<SandboxProblem | undefined> {
  const program = findProgram(name, env);
  // A missing program has its own error.
  if (!program) return undefined;
  const build = `${program} ${fileStamp(program)}`;
  if (passed.has(build)) return undefined;
  const folder = mkdtempSync(join(tmpdir(), "loopx-probe-"));
  let output = "";
  const trial: Trial = async (args, more) => {
    const spec = { argv: [program, ...args], cwd: folder, env: { ...env, ...more }, timeoutMs: PROBE_MS };
    const result = await runProcess(localExecutor, spec);
    const said = tail(printable(result.output).trim(), 200) || `exit code ${result.exitCode}`;
    if (result.exitCode !== 0) output = ` (${said})`;
  };
  try {
    if (await obeys(trial, folder)) return void passed.add(build);
    return { cause: `this ${name} does not pass its commands to the sandbox${output}`, hint: `Update it: ${install}.` };
  } finally {
    removeFolder(folder);
  }
}

/** The problem with an argument or a variable of the lane that would undo its sandbox. */
export function undoing(what: string | undefined, { id }: Lane): SandboxProblem | undefined {
  if (what === undefined) return undefined;
  const hint = `Remove it for lane ${id}. To open more, use writable, readable or domains in ${TEAM_FILE}.`;
  return { cause: `${what} would undo it`, hint };
}

export function refused({ cause, hint }: SandboxProblem): AgentResult {
  return { ending: { kind: "unusable", reason: `It cannot have its sandbox: ${cause}. ${hint}` } };
}
