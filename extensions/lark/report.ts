import { createHash } from "node:crypto";
import { existsSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Provider } from "loopx-tui";
import { Lark, LarkError, setting } from "./client.js";
import { exclusively } from "./lock.js";

/** Lark's limit of 30 KB is on the request, in which the card is a JSON string. */
const CARD_BYTES = 28_000;
const LINE_CHARACTERS = 300;
const MOST_SECTIONS = 20;
/** Lark drops a message whose uuid it has seen within an hour. */
const SAFE_RETRY_MS = 50 * 60_000;

interface Report {
  key: string;
  title: string;
  summary: string;
  sections: { title: string; lines: string[] }[];
}

const provider: Provider<{ report: Report }, { delivered: boolean; location?: string }> = ({ report }, envelope) => {
  const receive_id = setting(envelope, "chat");
  const lark = new Lark(envelope);
  const uuid = createHash("sha1")
    .update(JSON.stringify([receive_id, envelope.goal_id, report.key]))
    .digest("hex");
  const [sent, pending] = [join(envelope.data_dir, `sent-${uuid}`), join(envelope.data_dir, `pending-${uuid}`)];
  return exclusively(join(envelope.data_dir, "report.lock"), async () => {
    const firstTry = statSync(pending, { throwIfNoEntry: false })?.mtimeMs;
    if (existsSync(sent) || Date.now() - (firstTry ?? Date.now()) > SAFE_RETRY_MS) return { delivered: false };
    if (firstTry === undefined) writeFileSync(pending, "");
    try {
      const data = { receive_id, msg_type: "interactive", content: cardOf(report), uuid };
      const message = await lark.call("send the report", (client) =>
        client.im.message.create({ params: { receive_id_type: "chat_id" }, data }),
      );
      renameSync(pending, sent);
      return { delivered: true, location: message?.message_id };
    } catch (error) {
      if (firstTry === undefined && error instanceof LarkError && !error.mayHaveHappened) rmSync(pending);
      throw error;
    }
  });
};

export default provider;

/** Plain text throughout, so that a todo cannot mention everyone or hide a link. Long sections are cut to fit. */
function cardOf({ title, summary, sections }: Report): string {
  const cut = (text: string): string => {
    const characters = [...text];
    return characters.length > LINE_CHARACTERS ? `${characters.slice(0, LINE_CHARACTERS).join("")}…` : text;
  };
  const plain = (content: string): object => ({ tag: "plain_text", content });
  for (let most = 200; ; most = Math.floor(most / 2)) {
    const elements = sections.slice(0, MOST_SECTIONS).flatMap(({ title, lines }) => {
      const more = lines.length > most ? [`… and ${lines.length - most} more`] : [];
      const text = [cut(title), ...lines.slice(0, most).map((line) => `• ${cut(line)}`), ...more].join("\n");
      return [{ tag: "hr" }, { tag: "div", text: plain(text) }];
    });
    const card = JSON.stringify({
      schema: "2.0",
      header: { title: plain(cut(title)), template: "blue" },
      body: { elements: [{ tag: "div", text: plain(cut(summary)) }, ...elements] },
    });
    if (most === 0 || Buffer.byteLength(JSON.stringify(card)) <= CARD_BYTES) return card;
  }
}
