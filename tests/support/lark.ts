import { LoopbackServer, type Reply, type Request } from "./loopback.js";

const [APP_ID, APP_SECRET] = ["cli_loopback", "dummy-secret-for-loopback"];
const [BASE, TABLE, CHAT] = ["bascnLoopback", "tblLoopback", "oc_loopback"];
export const LARK_SETTINGS = `extensions.lark = { base = "${BASE}", table = "${TABLE}", chat = "${CHAT}" }\n`;

const UUID_V4 = /^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$/;
const done = (data: object): Reply => [200, { code: 0, msg: "success", data }];
/** Many of Lark's failures come with the status 200. */
const refuse = (code: number, msg: string, status = 200): Reply => [status, { code, msg }];

/** One Base table and one chat, under Lark's rules on tokens, paging, batches, cells and idempotency keys. */
export class LoopbackLark extends LoopbackServer {
  readonly fields = [{ field_name: "Text", type: 1, is_primary: true }];
  readonly views = [{ view_name: "Grid", view_type: "grid" }];
  readonly records: { record_id: string; fields: Record<string, string> }[] = [];
  readonly messages = [];
  /** How many requests a token lasts for. */
  tokenLife = Infinity;
  private readonly tokens = new Map<string, number>();
  private readonly clientTokens = new Set<string>();

  get env() {
    return { LARK_BASE_URL: this.url, LARK_APP_ID: APP_ID, LARK_APP_SECRET: APP_SECRET };
  }

  protected answer(request: Request): Reply {
    const { method, path, headers, body } = request;
    if (path === "/open-apis/auth/v3/tenant_access_token/internal") {
      if (body.app_id !== APP_ID || body.app_secret !== APP_SECRET) return refuse(10014, "app secret invalid");
      const token = `t-${this.tokens.size}`;
      this.tokens.set(token, this.tokenLife);
      return [200, { code: 0, msg: "ok", tenant_access_token: token, expire: 7200 }];
    }
    const token = headers.authorization?.replace("Bearer ", "");
    if (!(this.tokens.get(token) > 0)) return refuse(99991663, "Invalid access token for authorization.", 400);
    this.tokens.set(token, this.tokens.get(token) - 1);
    if (`${method} ${path}` === "POST /open-apis/im/v1/messages") return this.send(request);

    const [, base, table, rest] = /^\/open-apis\/bitable\/v1\/apps\/(\w+)\/tables\/(\w+)\/(.*)$/.exec(path) ?? [];
    if (base !== BASE) return refuse(1254040, "BaseTokenNotFound");
    if (table !== TABLE) return refuse(1254041, "TableIdNotFound");
    const routes = {
      "GET fields": () => this.page(request, this.fields, 100),
      "GET views": () => this.page(request, this.views, 100),
      "POST fields": () =>
        this.field(body.field_name)
          ? refuse(1254014, "FieldNameDuplicated")
          : done({ field: this.fields.push(body) && body }),
      "POST views": () => done({ view: this.views.push(body) && body }),
      "POST records/search": () => this.search(request),
      "POST records/batch_create": () => this.badBatch(body.records) ?? this.create(request),
      "POST records/batch_update": () => this.badBatch(body.records) ?? this.update(body.records),
    };
    return routes[`${method} ${rest}`]?.() ?? [404, "404 page not found"];
  }

  private field(name: string) {
    return this.fields.find(({ field_name }) => field_name === name);
  }

  private page({ query }: Request, items: object[], most: number): Reply {
    const [size, start] = [Number(query.get("page_size") ?? 20), Number(query.get("page_token") ?? 0)];
    if (size > most) return refuse(99992402, "field validation failed", 400);
    const has_more = start + size < items.length;
    const page_token = has_more ? String(start + size) : undefined;
    return done({ items: items.slice(start, start + size), has_more, page_token, total: items.length });
  }

  private search(request: Request): Reply {
    if (request.body.field_names?.some((name) => !this.field(name))) return refuse(1254045, "FieldNameNotFound");
    const cell = ([name, text]) => [name, this.field(name).type === 1 ? [{ type: "text", text }] : text];
    const items = this.records.map(({ record_id, fields }) => ({
      record_id,
      fields: Object.fromEntries(
        Object.entries(fields)
          .filter(([, text]) => text !== "")
          .map(cell),
      ),
    }));
    return this.page(request, items, 500);
  }

  private badBatch(records): Reply | undefined {
    if (records.length === 0) return refuse(1254001, "WrongRequestBody");
    if (records.length > 500) return refuse(1254104, "RecordAddOnceExceedLimit");
    const cells = records.flatMap(({ fields }) => Object.entries(fields));
    if (cells.some(([name]) => !this.field(name))) return refuse(1254045, "FieldNameNotFound");
    return cells.some(([, value]) => typeof value !== "string") ? refuse(1254060, "TextFieldConvFail") : undefined;
  }

  private create({ query, body }: Request): Reply {
    const key = query.get("client_token");
    if (key && !UUID_V4.test(key)) return refuse(1254037, "Invalid client token", 400);
    if (key && this.clientTokens.has(key)) return refuse(1255006, "Client token conflict", 400);
    this.clientTokens.add(key);
    for (const { fields } of body.records) this.records.push({ record_id: `rec${this.records.length}`, fields });
    return done({ records: this.records.slice(-body.records.length) });
  }

  private update(records): Reply {
    const stored = records.map((given) => this.records.find(({ record_id }) => record_id === given.record_id));
    if (stored.includes(undefined)) return refuse(1254043, "RecordIdNotFound");
    for (const [index, { fields }] of records.entries()) Object.assign(stored[index].fields, fields);
    return done({ records: stored });
  }

  private send({ query, body, bytes }: Request): Reply {
    const { receive_id, msg_type, content, uuid } = body;
    const isValid = query.get("receive_id_type") === "chat_id" && typeof content === "string" && !(uuid?.length > 50);
    if (!isValid || msg_type !== "interactive")
      return refuse(230001, "Your request contains an invalid request parameter.", 400);
    if (receive_id !== CHAT) return refuse(230002, "Bot/User can NOT be out of the chat.", 400);
    if (bytes > 30_000) return refuse(230025, "The length of the message content reaches its limit.", 400);
    const earlier = uuid && this.messages.find((message) => message.uuid === uuid);
    if (!earlier) this.messages.push({ message_id: `om_${this.messages.length}`, uuid, card: JSON.parse(content) });
    return done({ message_id: (earlier || this.messages.at(-1)).message_id });
  }
}
