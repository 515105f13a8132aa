import { randomUUID } from "node:crypto";

/** What every reply says that it used. */
export const REPLY_USAGE = { uncached: 1000, cached: 200, output: 50 };

const { uncached, cached, output } = REPLY_USAGE;
const newId = (prefix) => `${prefix}_${randomUUID().replaceAll("-", "")}`;
const inAnHour = () => Math.floor(Date.now() / 1000) + 3600;
const plainText = (content) =>
  Array.isArray(content) ? content.map((part) => part.text ?? "").join("\n") : String(content ?? "");
const toolNames = (tools = []) =>
  tools.flatMap((tool) => {
    const inner = tool.tools ?? tool.functionDeclarations;
    return inner ? toolNames(inner) : [tool.name ?? tool.type];
  });

/*
 * A dialect reads a request into `tools` and a `history` of { user }, { result } and { reply } entries. It turns an
 * action ({ say }, { run }, { path, content } or { tool, input }) into `events` to stream or a `json` body, and a
 * kind of failure into a status, a body and headers.
 */

const openai = {
  route: /\/responses$/,
  tools: (body) => toolNames([body, ...body.input].flatMap((holder) => holder.tools ?? [])),
  history: (body) =>
    body.input.flatMap((item) => {
      if (item.role === "user") return { user: plainText(item.content) };
      if (item.type?.endsWith("_call_output")) return { result: plainText(item.output) };
      return item.role === "assistant" || item.type?.endsWith("_call") ? { reply: true } : [];
    }),
  failure(kind) {
    if (kind === "limit") {
      return [429, { error: { type: "usage_limit_reached", plan_type: "plus", resets_at: inAnHour() } }];
    }
    if (kind === "quota") return [429, { error: { type: "insufficient_quota", code: "insufficient_quota" } }];
    return [Number(kind), { error: { type: "scripted", message: `scripted ${kind}` } }];
  },
  reply(action, { tools }) {
    const call = (name, input) => {
      const call_id = newId("call");
      // The newest models have one tool, which runs JavaScript that calls the others.
      if (tools.includes("exec") && !tools.includes("exec_command")) {
        const code = `text(await tools.${name}(${JSON.stringify(input)}))`;
        return { type: "custom_tool_call", call_id, name: "exec", input: code };
      }
      if (typeof input !== "string") return { type: "function_call", call_id, name, arguments: JSON.stringify(input) };
      if (tools.includes(name)) return { type: "custom_tool_call", call_id, name, input };
      return call("exec_command", { cmd: `${name} <<'PATCH'\n${input}\nPATCH` });
    };
    const added = action.content?.trimEnd().replace(/^/gm, "+");
    let item = {
      type: "message",
      id: newId("msg"),
      role: "assistant",
      content: [{ type: "output_text", text: action.say }],
    };
    if (action.run) item = call("exec_command", { cmd: action.run, yield_time_ms: 30_000 });
    if (action.path)
      item = call("apply_patch", `*** Begin Patch\n*** Add File: ${action.path}\n${added}\n*** End Patch`);
    if (action.tool) item = call(action.tool, action.input);
    const usage = {
      input_tokens: uncached + cached,
      input_tokens_details: { cached_tokens: cached },
      output_tokens: output,
      output_tokens_details: { reasoning_tokens: 0 },
      total_tokens: uncached + cached + output,
    };
    const id = newId("resp");
    return {
      events: [
        { type: "response.created", response: { id } },
        { type: "response.output_item.done", output_index: 0, item },
        { type: "response.completed", response: { id, usage } },
      ],
    };
  },
};

const anthropic = {
  route: /\/messages$/,
  tools: (body) => toolNames(body.tools),
  history: (body) =>
    body.messages.flatMap(({ role, content }) => {
      if (role !== "user") return role === "assistant" ? { reply: true } : [];
      if (!Array.isArray(content)) return { user: content };
      return content.map((part) =>
        part.type === "tool_result" ? { result: plainText(part.content) } : { user: part.text ?? "" },
      );
    }),
  failure(kind) {
    const body = (type, message = `scripted ${kind}`) => ({ type: "error", error: { type, message } });
    if (kind === "quota") return [400, body("invalid_request_error", "Your credit balance is too low.")];
    if (kind === "limit") {
      const headers = {
        "retry-after": "3600",
        "anthropic-ratelimit-unified-status": "rejected",
        "anthropic-ratelimit-unified-reset": String(inAnHour()),
        "anthropic-ratelimit-unified-representative-claim": "five_hour",
      };
      return [429, body("rate_limit_error", "This request would exceed your rate limit."), headers];
    }
    const types = {
      400: "invalid_request_error",
      401: "authentication_error",
      429: "rate_limit_error",
      529: "overloaded_error",
    };
    return [Number(kind), body(types[kind] ?? "api_error")];
  },
  reply(action, { tools, body }) {
    const isOpencode = tools.some((name) => name === "bash" || name === "read");
    const use = (name, input) => ({ type: "tool_use", id: newId("toolu"), name, input });
    const { path, content } = action;
    let block = { type: "text", text: action.say };
    if (action.run) block = use(isOpencode ? "bash" : "Bash", { command: action.run, description: "Scripted" });
    if (path)
      block = isOpencode ? use("write", { filePath: path, content }) : use("Write", { file_path: path, content });
    if (action.tool) block = use(action.tool, action.input);
    const stop_reason = block.input ? "tool_use" : "end_turn";
    const usage = { input_tokens: uncached, cache_read_input_tokens: cached, cache_creation_input_tokens: 0 };
    const message = { id: newId("msg"), type: "message", role: "assistant", model: body.model };
    if (!body.stream) {
      return { json: { ...message, content: [block], stop_reason, usage: { ...usage, output_tokens: output } } };
    }
    const [empty, delta] = block.input
      ? [{ input: {} }, { type: "input_json_delta", partial_json: JSON.stringify(block.input) }]
      : [{ text: "" }, { type: "text_delta", text: block.text }];
    return {
      events: [
        { type: "message_start", message: { ...message, content: [], usage: { ...usage, output_tokens: 1 } } },
        { type: "content_block_start", index: 0, content_block: { ...block, ...empty } },
        { type: "content_block_delta", index: 0, delta },
        { type: "content_block_stop", index: 0 },
        { type: "message_delta", delta: { stop_reason }, usage: { output_tokens: output } },
        { type: "message_stop" },
      ],
    };
  },
};

const google = {
  route: /generateContent$/i,
  tools: (body) => toolNames(body.tools),
  history: (body) =>
    body.contents.flatMap(({ role, parts }) => {
      if (role !== "user") return { reply: true };
      return parts.map(({ text = "", functionResponse }) =>
        functionResponse ? { result: JSON.stringify(functionResponse.response) } : { user: text },
      );
    }),
  failure(kind) {
    const code = Number(kind) || 429;
    const error = { code, message: `scripted ${kind}`, status: code === 429 ? "RESOURCE_EXHAUSTED" : "UNKNOWN" };
    const daily = {
      "@type": "type.googleapis.com/google.rpc.QuotaFailure",
      violations: [{ quotaId: "GenerateRequestsPerDayPerProjectPerModel" }],
    };
    return [code, { error: { ...error, details: Number(kind) ? undefined : [daily] } }];
  },
  reply(action, { path }) {
    const call = (name, args) => ({ functionCall: { name, args } });
    let part = { text: action.say };
    if (action.run) part = call("run_shell_command", { command: action.run });
    if (action.path) part = call("write_file", { file_path: action.path, content: action.content });
    if (action.tool) part = call(action.tool, action.input);
    const json = {
      candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }],
      usageMetadata: {
        promptTokenCount: uncached + cached,
        cachedContentTokenCount: cached,
        candidatesTokenCount: output,
        totalTokenCount: uncached + cached + output,
      },
    };
    return path.includes(":stream") ? { events: [json] } : { json };
  },
};

export const DIALECTS = { openai, anthropic, google };
