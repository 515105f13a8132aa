import { existsSync } from "node:fs";
import { join } from "node:path";
import { goalFlag } from "../../control/project/goal-in-use.js";
import type { Session } from "../../control/session.js";
import { writePrivateFile } from "../../system/files.js";
import { shortHash } from "../../system/ids.js";
import { changesIn } from "./changes.js";
import { gather } from "./gather.js";
import { asPage } from "./page.js";
import { asMarkdown, type ReportMessage } from "./text.js";

/** The built-in provider: writes the report as Markdown and as HTML, in the runtime folder. */
export async function writeReport(
  session: Session,
  report: ReportMessage,
): Promise<{ delivered: boolean; location: string }> {
  const name = `${report.key.replace(/[^\w-]+/g, "-").slice(0, 100)}-${shortHash(report.key).slice(0, 6)}`;
  const stem = join(session.project.runtimeRoot, "reports", name);
  const location = `${stem}.md`;
  if (existsSync(location)) return { delivered: false, location };
  const [since, until] = [Date.parse(report.since), Date.parse(report.until)];
  if (since < until) {
    const flag = await goalFlag(session);
    const whole = await session.read((board) => gather(board, since, until, flag));
    writePrivateFile(`${stem}.html`, asPage(whole, await changesIn(session, whole)));
  }
  writePrivateFile(location, `${asMarkdown(report)}\n`);
  return { delivered: true, location };
}
