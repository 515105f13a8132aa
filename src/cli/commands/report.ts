import { writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { type Command, Option } from "commander";
import { callCapability } from "../../capabilities/call.js";
import { changesIn } from "../../capabilities/periodic-report/changes.js";
import { periodicReport } from "../../capabilities/periodic-report/contract.js";
import { reportOfLast } from "../../capabilities/periodic-report/gather.js";
import { asPage } from "../../capabilities/periodic-report/page.js";
import { scheduleReports } from "../../capabilities/periodic-report/schedule.js";
import { asMarkdown, asMessage, asText } from "../../capabilities/periodic-report/text.js";
import { badInput, messageOf } from "../../kernel/errors.js";
import { action, type Invocation } from "../action.js";
import { say } from "../output.js";
import { addedText } from "../workflow-parts.js";

interface ReportOptions {
  since?: string;
  html?: string | true;
  diffs: boolean;
  send?: boolean;
  every?: string;
  providerId?: string;
}

export default function reportCommand(command: Command): void {
  action(
    command
      .option("--since <time>", "the period, back from now (default: 24h)")
      .addOption(
        new Option("--html [file]", "one self-contained page, to a file or to stdout").conflicts([
          "send",
          "every",
          "providerId",
        ]),
      )
      .option("--no-diffs", "leave the diffs out of the page")
      .option("--send", "send it through a provider now")
      .addOption(
        new Option("--every <time>", "have lanes send it now, and then once a period").conflicts(["send", "since"]),
      )
      .option("--provider-id <id>", "such as webhook or lark (default: files beside the store)"),
    async ({
      session: open,
      options: { since, html, diffs, send, every, providerId },
      format,
    }: Invocation<ReportOptions>) => {
      const session = await open();
      if (every !== undefined) return scheduleReports(session, every, providerId);
      if (send || providerId !== undefined)
        return { ...(await callCapability(session, periodicReport, { since }, { providerId })), sent: true };
      const report = await reportOfLast(session, since);
      const page = html ? asPage(report, await changesIn(session, report, { diffs })) : "";
      if (typeof html === "string" && html !== "-") {
        if (!session.dryRun) writePage(html, page);
        return { path: resolve(html) };
      }
      if (html && format === "json") return { html: page };
      if (!html && format !== "markdown") return { ...report, timeline: undefined };
      say(html ? page.trimEnd() : asMarkdown(asMessage(report, { local: true })));
      return undefined;
    },
    (result) => {
      if ("sent" in result) return `Sent${result.location ? ` to ${result.location}` : "."}`;
      if ("advice" in result) return addedText(result);
      return "goal_id" in result
        ? asText(asMessage({ ...result, timeline: [] }, { local: true }))
        : `Wrote ${result.path}`;
    },
  );
}

function writePage(path: string, page: string): void {
  try {
    writeFileSync(path, page);
  } catch (error) {
    throw badInput(
      "unwritable_file",
      `Cannot write ${path}: ${messageOf(error)}`,
      "Name a file in a folder that exists.",
    );
  }
}
