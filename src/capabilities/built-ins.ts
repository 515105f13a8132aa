import type { Capability } from "./contract.js";

/** Every contract that comes with loopx, by id. Each is loaded only when it is used. */
export const BUILT_INS: Record<string, () => Promise<Capability>> = {
  issue_read: async () => (await import("./forge/contract.js")).issueRead,
  issue_list: async () => (await import("./forge/contract.js")).issueList,
  pull_request_read: async () => (await import("./forge/contract.js")).pullRequestRead,
  pull_request_open: async () => (await import("./forge/contract.js")).pullRequestOpen,
  notice: async () => (await import("./notice/contract.js")).notice,
  periodic_report: async () => (await import("./periodic-report/contract.js")).periodicReport,
};

export function builtInCapability(id: string): Promise<Capability> | undefined {
  return Object.hasOwn(BUILT_INS, id) ? BUILT_INS[id]?.() : undefined;
}
