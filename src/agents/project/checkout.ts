import { join, relative, resolve } from "node:path";
import { existing } from "../../sandbox/paths.js";
import { checkoutRoot } from "../../system/checkout.js";
import type { AgentRequest } from "../adapter.js";

/** A project's folder and the top of its repository, which differ for a project in a subfolder. */
export interface Checkout {
  folder: string;
  top: string;
}

/** The user's checkout, where they gave a CLI their trust and their rules, and the lane's, where it now runs. */
export function checkoutsOf({ cwd, env }: Pick<AgentRequest, "cwd" | "env">): Record<"user" | "lane", Checkout> {
  const real = (path: string): string => existing([path])[0] ?? path;
  const folder = real(env.LOOPX_PROJECT ?? cwd);
  const top = checkoutRoot(folder) ?? folder;
  // An agent can change the lane's `.git` and its subfolders, so neither may say where the lane starts.
  const laneTop = real(cwd) === folder ? top : real(resolve(cwd, relative(folder, top)));
  return { user: { folder, top }, lane: { folder: join(laneTop, relative(top, folder)), top: laneTop } };
}
