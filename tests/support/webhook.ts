import { LoopbackServer, type Reply, type Request } from "./loopback.js";
import type { Sandbox } from "./sandbox.js";

const PATH = "/services/T0/B0/dummy-hook-secret";
const BLOCK_TEXT_LIMITS = { header: 150, section: 3000 };

/** Takes any JSON. A message with `blocks` must keep to Slack's limits. */
export class LoopbackWebhook extends LoopbackServer {
  readonly messages = [];

  get env() {
    return { WEBHOOK_URL: `${this.url}${PATH}` };
  }

  protected answer({ method, path, body }: Request): Reply {
    if (method !== "POST" || path !== PATH) return [404, "no_service"];
    if (typeof body !== "object") return [400, "invalid_payload"];
    const { blocks = [] } = body;
    const fits = ({ type, text }) => text.text.length > 0 && text.text.length <= BLOCK_TEXT_LIMITS[type];
    if (blocks.length > 50 || !blocks.every(fits)) return [400, "invalid_blocks"];
    this.messages.push(body);
    return [200, "ok"];
  }
}

/** Gives a connected sandbox a webhook on loopback and the `webhook` extension. */
export async function withWebhook(box: Sandbox): Promise<LoopbackWebhook> {
  const webhook = await new LoopbackWebhook().start();
  Object.assign(box.env, webhook.env);
  await box.loopx("extension", "enable", "webhook");
  return webhook;
}
