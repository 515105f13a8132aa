import type { Provider } from "loopx-tui";
import { deliver } from "./deliver.js";
import { slackMessage } from "./slack.js";

interface Report {
  key: string;
  title: string;
  summary: string;
  sections: { title: string; lines: string[] }[];
}

const provider: Provider<{ report: Report }, { delivered: boolean }> = ({ report }, envelope) =>
  deliver(envelope, {
    key: report.key,
    json: { type: "report", goal_id: envelope.goal_id, ...report },
    slack: slackMessage(
      report.title,
      report.summary,
      report.sections.map(({ title, lines }) => [title, ...lines.map((line) => `• ${line}`)].join("\n")),
    ),
  });

export default provider;
