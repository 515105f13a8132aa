// Which work a person should look at first.

import { FLAG_KINDS, type Flag, type Proof } from "./inspection.js";

/** What a caller does not know counts as none. */
export interface Risk {
  flags: Pick<Flag, "kind">[];
  proof: Proof | null;
  caveats?: string[];
  attempts?: number;
  lines_added?: number;
  lines_removed?: number;
}

/** Work whose proof is not known yet has passed. */
export function proofRank(proof: Proof | null): number {
  return { unchecked: 0, passed: 1, proven: 2 }[proof ?? "passed"];
}

const MEASURES: ((work: Risk) => number)[] = [
  ({ flags }) => flags.reduce((worst, { kind }) => Math.max(worst, FLAG_KINDS.length - FLAG_KINDS.indexOf(kind)), 0),
  ({ flags }) => flags.length,
  ({ proof }) => -proofRank(proof),
  ({ caveats = [] }) => caveats.length,
  ({ attempts = 0 }) => attempts,
  ({ lines_added = 0, lines_removed = 0 }) => lines_added + lines_removed,
];

/** Riskiest first: by the worst flag, the number of flags, the proof, caveats, failed attempts, and then size. */
export function byRisk(a: Risk, b: Risk): number {
  for (const measure of MEASURES) {
    const difference = measure(b) - measure(a);
    if (difference !== 0) return difference;
  }
  return 0;
}
