import type { Session } from "../control/session.js";
import { LoopxError, messageWithHint } from "../kernel/errors.js";
import type { Report, Todo } from "../kernel/model.js";
import { clip, oneLine, printable } from "../kernel/text.js";
import { predecessorsOf } from "../kernel/todo.js";
import type { Env } from "../system/files.js";
import { git, isAncestor } from "../system/git.js";
import type { Repository } from "../workspace/repository.js";
import { show, type Turn } from "./turn-state.js";

const TITLE_BYTES = 200;

/** Loaded only where it is used, so that other lanes stay small. */
const forge = () => import("../capabilities/forge/open-pull-request.js");

/** Refuses before any agent is paid for work whose pull request nothing could open. */
export async function requirePublishable(session: Session, env?: Env): Promise<void> {
  (await forge()).requirePullRequestProvider(session, env);
}

/** Pushes a todo's own branch, and never any other. Gives the address of its pull request. */
export async function publishBranch(
  turn: Turn,
  repository: Repository,
  branch: string,
  report: Report,
): Promise<string | undefined> {
  const { station, todo, policy, signal } = turn;
  await show(turn, "landing");
  const remote = await repository.remoteOf(policy.base);
  const ref = `refs/heads/${branch}`;
  const base = await baseOf(turn, repository, remote);
  // A host refuses a pull request with no commit of its own. What it started from is published already.
  if (base.commit && (await isAncestor(repository.top, ref, base.commit))) return base.pullRequest;
  // A retry replaces what an earlier attempt pushed, but never a commit that somebody else has added.
  await git(repository.top, ["push", "--quiet", `--force-with-lease=${ref}`, "--", remote, `${ref}:${ref}`]);
  try {
    const request = { branch, base: base.name, ...describe(todo, report) };
    const { url } = await (await forge()).openPullRequest(station.session, request, { signal });
    station.log.say("step", `The pull request is ${url}`);
    return url;
  } catch (error) {
    throw error instanceof LoopxError ? new Error(messageWithHint(error)) : error;
  }
}

/** The branch that the work started from if the remote has it, and else the goal's base. */
async function baseOf(
  { station, todo, policy }: Turn,
  { top }: Repository,
  remote: string,
): Promise<{ name: string; commit?: string; pullRequest?: string }> {
  const earlier = await station.session.read((board) => board.todos({ ids: predecessorsOf(todo), order: "age" }));
  const previous = earlier.findLast(({ result }) => result?.branch)?.result;
  const given = (todo.base ?? previous?.branch)?.replace(/^refs\/(heads|remotes)\//, "");
  const start = given?.startsWith(`${remote}/`) ? given.slice(remote.length + 1) : given;
  const listed = await git(top, [
    "ls-remote",
    "--symref",
    "--",
    remote,
    "HEAD",
    ...[start ?? [], policy.base ?? []].flat(),
  ]);
  const heads = new Map([...listed.matchAll(/^(\w+)\trefs\/heads\/(.*)$/gm)].map(([, commit, name]) => [name, commit]));
  const usual = policy.base ?? /^ref: refs\/heads\/(.*)\tHEAD$/m.exec(listed)?.[1] ?? "main";
  const name = start && heads.has(start) ? start : usual;
  return { name, commit: heads.get(name), pullRequest: name === previous?.branch ? previous.pull_request : undefined };
}

function describe(todo: Todo, { evidence }: Report): { title: string; body: string } {
  const text = printable(todo.text).trim();
  const title = clip(oneLine(text.split("\n")[0] ?? ""), TITLE_BYTES);
  return { title, body: [title !== text && text, printable(evidence)].filter(Boolean).join("\n\n") };
}
