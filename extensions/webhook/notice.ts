import type { Provider } from "loopx-tui";
import { deliver } from "./deliver.js";
import { slackMessage } from "./slack.js";

interface Notice {
  key: string;
  message: string;
  command?: string;
}

const provider: Provider<Notice, { delivered: boolean }> = (notice, envelope) =>
  deliver(envelope, {
    key: notice.key,
    json: { type: "notice", goal_id: envelope.goal_id, ...notice },
    slack: slackMessage(`${envelope.goal_id} needs you`, notice.message, notice.command ? [notice.command] : []),
  });

export default provider;
