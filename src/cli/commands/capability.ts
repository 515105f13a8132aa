import type { Command } from "commander";
import { type CallReceipt, runCapability } from "../../capabilities/call.js";
import {
  type CapabilityDetail,
  type CapabilityView,
  listCapabilities,
  showCapability,
} from "../../capabilities/views.js";
import { onEachChange } from "../../capabilities/watch.js";
import { findProject } from "../../control/project/project.js";
import { badInput, messageOf } from "../../kernel/errors.js";
import { label } from "../../kernel/state/todo.js";
import { action, type Invocation, repeated } from "../action.js";
import { lines, printFailure, printResult, section, table } from "../output.js";
import { readGiven } from "../relay.js";

interface RunOptions {
  providerId?: string;
  input?: string;
  availableCapability?: string[];
  watch?: boolean;
}

const AUTHORITY_WORDS = {
  read: "It only reads, so no gate holds it.",
  act: "An agent may call it while no gate holds that agent.",
  person: "An agent may not call it.",
};

export default function capabilityCommand(capability: Command): void {
  action(
    capability.command("list").description("List the capabilities and their providers"),
    ({ globals }) => listCapabilities(findProject(globals)),
    ({ capabilities }) => table(capabilities.map((view) => [view.id, providersText(view), view.description])),
  );

  action(
    capability.command("show <id>").description("Show a capability's contract and providers"),
    ({ globals, args }) => showCapability(findProject(globals), args[0] ?? ""),
    (shown) => detailText(shown.capability),
  );

  action(
    capability
      .command("run <id>")
      .description("Call a capability, and record its evidence")
      .option("--provider-id <id>", "which provider; needed where there are several")
      .option("--input <json>", "the input; @FILE reads a file, and - reads stdin", "{}")
      .option("--available-capability <name>", "what this agent can use; repeats", repeated)
      .option("--watch", "call again whenever the board changes, until interrupted"),
    async ({ session, args, options, format, interrupted }: Invocation<RunOptions>) => {
      const input = await readInput(options.input ?? "{}");
      const settings = {
        providerId: options.providerId,
        available: options.availableCapability,
        signal: interrupted(),
      };
      const run = async (): Promise<CallReceipt> => runCapability(await session(), args[0] ?? "", input, settings);
      if (!options.watch) return run();
      let hasWorked = false;
      await onEachChange(await session(), settings.signal, async () => {
        try {
          const receipt = await run();
          printResult({ ok: true, ...receipt }, format, () => receipt.evidence ?? receiptText(receipt));
          hasWorked = true;
          return true;
        } catch (error) {
          // A first failure is most likely a mistake in the setup; a later one, an outage.
          if (!hasWorked) throw error;
          if (!settings.signal.aborted) printFailure(error, format);
          return false;
        }
      });
      return undefined;
    },
    receiptText,
    ({ options }) => fileIn(options.input ?? "{}"),
  );
}

async function readInput(given: string): Promise<unknown> {
  const file = fileIn(given);
  const text = file === undefined ? given : await readGiven(file);
  const hint = `Write it like --input '{"message":"hello"}'`;
  try {
    return JSON.parse(text);
  } catch (error) {
    throw badInput("bad_input", `The input is not JSON: ${messageOf(error)}`, hint);
  }
}

function fileIn(given: string): string | undefined {
  if (given === "-") return given;
  return given.startsWith("@") ? given.slice(1) : undefined;
}

function providersText({ providers, inactive_providers }: CapabilityView): string {
  const inactive = inactive_providers.map(({ provider_id, status }) => `${provider_id} (${status.replace("_", " ")})`);
  return [...providers, ...inactive].join(", ") || "no provider";
}

function detailText(detail: CapabilityDetail): string {
  const json = (value: unknown): string | undefined => (value ? JSON.stringify(value, null, 2) : undefined);
  return lines(
    `${detail.id}: ${detail.description}`,
    AUTHORITY_WORDS[detail.authority],
    section(
      "Providers",
      table([
        ...detail.providers.map((id) => [id, "active"]),
        ...detail.inactive_providers.map(({ provider_id, reason, fix }) => [provider_id, `${reason} ${fix}`]),
      ]),
    ),
    section("Input", json(detail.input_schema) ?? "Any JSON"),
    section("Output", json(detail.output_schema) ?? "Any object"),
    section(
      "Example",
      detail.example && `${JSON.stringify(detail.example.input)}\n→ ${JSON.stringify(detail.example.output)}`,
    ),
  );
}

function receiptText({ capability, provider_id, result, evidence, proposals }: CallReceipt): string {
  if (evidence === null) return `${capability} would be called, through ${provider_id}.`;
  const rows = proposals.map(({ kind, status, todo_id, text, reason }) => [
    status,
    kind,
    todo_id && label(todo_id),
    reason ? `${text}: ${reason}` : text,
  ]);
  return lines(JSON.stringify(result, null, 2), section("Proposed", table(rows)));
}
