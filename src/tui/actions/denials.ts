import { type Denials, dismissDenials } from "../../control/team/denials.js";
import { describeDenied } from "../../control/views/denials.js";
import { listOf } from "../../kernel/text.js";
import type { Dashboard } from "../dashboard.js";
import type { Outcome } from "../dialog.js";

/** Offers the entries as they are now. What is denied while the person reads is not added. */
export function choose(dashboard: Dashboard, { entries }: Denials, then: () => Promise<void>): Outcome {
  if (entries.length === 0) return dashboard.say("refused", "Edit the team's file as it says, then press A.");
  return {
    kind: "checklist",
    title: "Add to allow",
    verb: "add the ticked",
    index: 0,
    seen: [],
    items: entries.map((each) => ({
      label: JSON.stringify(each.entry),
      note: describeDenied(each),
      warning: each.caution ?? undefined,
      ticked: each.caution === null,
    })),
    submit: async (ticked) => {
      dashboard.say("busy", "Adding them…");
      const { allowCommands } = await import("../../launcher/team/allow.js");
      const chosen = entries.filter((_, index) => ticked.includes(index));
      const { added, file, reloaded, warnings } = await allowCommands(dashboard.session, chosen);
      await then();
      const done = `Allowed ${listOf(
        added.map(({ entry }) => entry),
        3,
      )}${file ? ` in ${file}` : ""}.`;
      return [done, ...(reloaded.length > 0 ? ["Running turns finish first."] : []), ...warnings].join(" ");
    },
  };
}

export function dismiss(dashboard: Dashboard, then: () => Promise<void>): Outcome {
  return {
    kind: "confirm",
    title: "Dismiss what was denied?",
    text: "Nothing is allowed. A command comes back here if it is denied again.",
    verb: "dismiss",
    run: async () => {
      await dismissDenials(dashboard.session);
      await then();
      return "Dismissed.";
    },
  };
}
