import type { PublishMode } from "../workflow/shapes.js";

export const SELF_REPAIR = "self_repair";

/** The command is under `validate`, so that it comes back whole. */
export type Monitor = { stage: "watch"; validate: string; mode: PublishMode };

export interface Repair {
  todo_id: string;
  /** The step that proposes its patch. */
  proposal: string;
  commit: string;
  first_bad?: string;
  symptoms: string[];
  /** The check has passed since, so the same symptoms would be a new failure. */
  over?: boolean;
}

/** What a monitor has seen. It is kept under the monitor's id. */
export interface Watched {
  last?: { commit: string; passed: boolean };
  repairs: Repair[];
}
