import { mkdirSync } from "node:fs";
import { join } from "node:path";
import type { Team } from "../config/team.js";
import type { Session } from "../control/session.js";
import { requirePerson } from "../kernel/authority.js";
import { hasCode, messageOf, refusal } from "../kernel/errors.js";
import { Repository } from "../workspace/repository.js";
import { worktreesFolder } from "../workspace/worktree.js";
import { type Closed, OpenCheckout } from "./open/checkout.js";
import { exitCodeOf, Foreground } from "./open/foreground.js";
import { reservePort } from "./open/port.js";
import { laneForSetup, prepare } from "./open/prepare.js";
import { findTarget, type Target } from "./open/target.js";

export interface OpenInput {
  /** A todo or a lane. The tip when absent. */
  name?: string;
  /** The user's shell when empty. */
  command?: string[];
  /** Sends the command's stdout to stderr, for a caller that needs stdout for itself. */
  quietStdout?: boolean;
  /** Told what is being prepared, and then where the checkout is and which port it has. */
  say?(text: string): void;
}

export interface Opened {
  commit: string;
  port: number;
  exit_code: number;
  /** Where edits made there are kept. */
  saved_ref: string | null;
  /** That ref, and one for each branch, stash or commit made there. */
  saved_refs: string[];
}

/** Runs a shell or a command on this process's terminal, in a throwaway checkout that is set up. */
export async function openWork(session: Session, input: OpenInput): Promise<Opened> {
  requirePerson(session.actor, "open a checkout");
  const { say = () => {} } = input;
  const { project, goalId } = session;
  const repository = Repository.required(project.root);
  const team = await session.team();
  const target = await findTarget(session, team, repository, input.name);
  const folder = join(worktreesFolder(repository, project.root, team.worktree_root), goalId);
  const checkout = OpenCheckout.in(repository, folder);
  const { port, release } = await reservePort();
  const opened: Opened = { commit: target.commit, port, exit_code: 0, saved_ref: null, saved_refs: [] };
  if (session.dryRun) return release().then(() => opened);

  const foreground = new Foreground();
  try {
    for (const left of OpenCheckout.abandoned(repository, goalId))
      await close(left, "Edits in an earlier checkout", say);
    opened.exit_code = await runIn(checkout, { ...input, say, session, team, target, port, foreground });
  } catch (error) {
    if (!foreground.signal.aborted) throw error;
    opened.exit_code = exitCodeOf(foreground.signal.reason);
  } finally {
    opened.saved_refs = await close(checkout, "Your edits", say);
    await release();
    foreground.release();
  }
  return { ...opened, saved_ref: opened.saved_refs[0] ?? null };
}

interface Run extends OpenInput {
  say(text: string): void;
  session: Session;
  team: Team;
  target: Target;
  port: number;
  foreground: Foreground;
}

async function runIn(checkout: OpenCheckout, run: Run): Promise<number> {
  const { session, team, target, port, foreground, say, command = [] } = run;
  const { signal } = foreground;
  const { cwd } = checkout.worktree;
  const isShell = command.length === 0;
  say(`Opening ${target.title} at ${target.commit.slice(0, 7)}`);
  await checkout.create(target.commit);
  // The work may have deleted the project's folder.
  mkdirSync(cwd, { recursive: true });
  const { env, failure } = await prepare(session, team, target, checkout, { port, signal });
  signal.throwIfAborted();
  if (failure && !isShell) {
    const message = "Setup failed, so the command was not run.";
    throw refusal("setup_failed", message, "Leave out the command to get a shell there.", { setup: failure });
  }
  if (failure) say("Setup failed, so this checkout may not be ready to run.");
  if (laneForSetup(team, target).sandbox) {
    const what = isShell ? "This shell" : "Your command";
    say(`${team.setup ? "Setup ran in the sandbox. " : ""}${what} is not sandboxed: the agents' code runs as you.`);
  }
  say(`In ${cwd}, with PORT=${port}${isShell ? ". Exit the shell to remove it." : ""}`);

  checkout.handOver(session.goalId, target);
  const argv = isShell ? [process.env.SHELL || "/bin/sh"] : command;
  return foreground.run(argv, { cwd, env, stdout: run.quietStdout ? 2 : 1 }).catch((error) => {
    // A shell's codes for these.
    const isMissing = hasCode(error, "ENOENT");
    say(isMissing ? `There is no program ${JSON.stringify(argv[0])}.` : `Cannot run ${argv[0]}: ${messageOf(error)}`);
    if (isMissing && argv[0]?.includes(" ")) say("For a line of shell, write: -- sh -c '…'");
    return isMissing ? 127 : 126;
  });
}

/** Returns the refs of what it has saved. A checkout whose edits cannot be saved stays. */
async function close(checkout: OpenCheckout, whose: string, say: (text: string) => void): Promise<string[]> {
  const { refs, kept } = await checkout.close().catch((error): Closed => ({ refs: [], kept: messageOf(error) }));
  const [first, ...more] = refs;
  if (first) say([`${whose} are kept: git show ${first}`, ...more.map((ref) => `  and ${ref}`)].join("\n"));
  if (kept) say(`${checkout.worktree.path} is not removed: ${kept}`);
  return refs;
}
