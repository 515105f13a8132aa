import type { Capability } from "./contract.js";

/** Every contract that comes with loopx, by id. Each is loaded only when it is used. */
export const BUILT_INS: Record<string, () => Promise<Capability>> = {
  issue_read: async () => (await import("./forge/contract.js")).issueRead,
  issue_list: async () => (await import("./forge/contract.js")).issueList,
  pull_request_read: async () => (await import("./forge/contract.js")).pullRequestRead,
  pull_request_open: async () => (await import("./forge/contract.js")).pullRequestOpen,
  notice: async () => (await import("./notice/contract.js")).notice,
  periodic_report: async () => (await import("./periodic-report/contract.js")).periodicReport,
  issue_fix: async () => (await import("./issue-fix/contract.js")).issueFix,
  self_repair: async () => (await import("./self-repair/contract.js")).selfRepair,
  explore: async () => (await import("./explore/contract.js")).explore,
  content_ops: async () => (await import("./content-ops/contract.js")).contentOps,
  content_publish: async () => (await import("./content-ops/publish-contract.js")).contentPublish,
  reward_memory: async () => (await import("./reward-memory/contract.js")).rewardMemory,
};

export function builtInCapability(id: string): Promise<Capability> | undefined {
  return Object.hasOwn(BUILT_INS, id) ? BUILT_INS[id]?.() : undefined;
}
