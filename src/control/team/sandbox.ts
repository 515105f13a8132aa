// Which lane's sandbox a command gets, and where its denials are shown.
import type { Lane, Team } from "../../config/team.js";
import { withoutHost } from "../../kernel/hosts.js";
import type { Todo } from "../../kernel/state/model.js";
import { needsNoAgent } from "../../kernel/state/todo.js";
import type { SandboxRequest } from "../../sandbox/open-sandbox.js";
import type { Env } from "../../system/files.js";
import type { Session } from "../session.js";
import { recordDenial } from "./denials.js";

/**
 * Checks run what an agent wrote, so they keep to its lane's sandbox whoever runs them. Code with no one author, such
 * as the tip, keeps to that of the team's first sandboxed lane. Undefined if they run unconfined.
 */
export function laneThatConfines({ lanes }: Team, runner: Lane | undefined, todo: Todo | undefined): Lane | undefined {
  const name = todo?.review?.author ?? (todo?.claim ? undefined : todo?.result?.by);
  const author = name === undefined ? undefined : lanes.find(({ id }) => withoutHost(id) === withoutHost(name));
  const isRunnersWork = runner && todo && name === undefined && !needsNoAgent(todo);
  return [author, runner, ...(author || isRunnersWork ? [] : lanes)].find((lane) => lane?.sandbox);
}

/** Whether a check that is no one lane's work runs confined, whichever lane starts it. */
export function hasSandbox(team: Team): boolean {
  return laneThatConfines(team, undefined, undefined) !== undefined;
}

export function sandboxRequest(
  session: Session,
  lane: Lane,
  { env, folder, say }: { env: Env; folder: string; say?(text: string): void },
): SandboxRequest {
  const onDenial = (text: string): void => {
    say?.(text);
    void session.write((board) => recordDenial(board, session.actor.id, { text })).catch(() => {});
  };
  return { lane, project: session.project, env, folder, hasSharedStore: session.store.shared, onDenial };
}
