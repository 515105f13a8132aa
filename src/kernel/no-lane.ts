// Why none of a team's lanes can take a todo.

import { namesAgent } from "./hosts.js";
import { misfit, type Route, unmetNeeds, type Worker } from "./routing.js";
import { listOf } from "./text.js";

export interface NoLane {
  lacks: "assignee" | "role" | "shell" | "model" | "open_lane" | "capability" | "worktree" | "runner" | "other_lane";
  reason: string;
}

/**
 * Undefined if one can. Each lane has its own misfit, and most are beside the point: that a planner takes only plans
 * does not explain why no builder takes a todo. So this narrows the lanes need by need, and names the need that leaves none.
 */
export function whyNoLane(route: Route, workers: Worker[]): NoLane | undefined {
  if (workers.length === 0 || workers.some((worker) => !misfit(route, worker))) return undefined;
  let left = workers;
  for (const { lacks, fits, reason } of needsOf(route)) {
    const before = left;
    left = left.filter(fits);
    if (left.length === 0) return { lacks, reason: reason(before, workers) };
  }
  return { lacks: "runner", reason: "only a lane's runner does it" };
}

interface Need {
  lacks: NoLane["lacks"];
  fits(worker: Worker): boolean;
  /** `left` are the lanes that met every earlier need. */
  reason(left: Worker[], all: Worker[]): string;
}

function needsOf(route: Route): Need[] {
  const { assigned_to, for_role, excluded = [], needs = [] } = route;
  const worktree = trait("worktree", "it needs a lane with a worktree", ({ lands }) => !route.worktree || !!lands);
  if (route.landing || route.step) return [worktree];
  const lacksModel = route.trial ? "it needs an agent to try the product" : "it has no --run command for a shell lane";
  return [
    {
      lacks: "assignee",
      fits: ({ id }) => !assigned_to || namesAgent(assigned_to, id),
      reason: () => `it is assigned to ${assigned_to}, which is not a lane of this team`,
    },
    {
      lacks: "role",
      fits: ({ role }) => Boolean(assigned_to) || !for_role || role === for_role,
      reason: (left) =>
        `it is for the role ${for_role}${rolesOf(left) && `, which no lane has (the roles: ${rolesOf(left)})`}`,
    },
    route.shell
      ? trait("shell", "it has a command that only a shell lane runs", ({ takes }) => takes !== "model")
      : {
          lacks: "model",
          fits: ({ takes }) => takes !== "shell",
          reason: (left, all) =>
            `${lacksModel}, and ${left.length < all.length ? `${idsOf(left)} can only run commands` : "no lane has a model"}`,
        },
    {
      lacks: "open_lane",
      fits: ({ only_role }) => Boolean(assigned_to ?? for_role) || !only_role,
      reason: (left) =>
        `it is for no role, and each lane that could do it takes only its own role's (${rolesOf(left)})`,
    },
    ...needs.map((need) =>
      trait(
        "capability",
        `it needs the capability ${need}`,
        ({ capabilities }) => !unmetNeeds([need], capabilities)[0],
      ),
    ),
    worktree,
    {
      lacks: "other_lane",
      fits: ({ id }) => !excluded.some((name) => namesAgent(name, id)),
      reason: (left) => `it excludes ${idsOf(left)}, and no other lane could do it`,
    },
  ];
}

/** If a lane that was ruled out earlier has the trait, it says which lanes lack it. */
function trait(lacks: NoLane["lacks"], need: string, fits: Need["fits"]): Need {
  const reason: Need["reason"] = (left, all) =>
    all.some(fits) ? `${need}, which rules out ${idsOf(left)}, and the others do not fit` : need;
  return { lacks, fits, reason };
}

function idsOf(workers: Worker[]): string {
  return listOf(
    workers.map(({ id }) => id),
    3,
  );
}

function rolesOf(workers: Worker[]): string {
  return listOf([...new Set(workers.map(({ role }) => role).filter(Boolean))], 6);
}
