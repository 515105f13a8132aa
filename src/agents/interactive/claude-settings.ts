import { join, resolve } from "node:path";
import * as z from "zod/mini";
import { badInput } from "../../kernel/errors.js";
import { writePrivateFile } from "../../system/files.js";
import { readTextFile } from "../../system/text-file.js";
import type { AgentRequest } from "../adapter.js";

const settingsSchema = z.looseObject({ hooks: z.optional(z.record(z.string(), z.array(z.unknown()))) });

/** A lane's arguments with our hooks added. Claude Code takes one `--settings`, so the lane's own are merged in. */
export function withClaudeHooks(
  { lane, cwd }: Pick<AgentRequest, "lane" | "cwd">,
  { folder, events, command, more }: { folder: string; events: string[]; command: string; more?: object },
): string[] {
  const args = lane.args.flatMap((arg) => /^(--settings)=(.*)$/s.exec(arg)?.slice(1) ?? arg);
  const at = args.lastIndexOf("--settings");
  const own = settingsIn(at < 0 ? "{}" : (args.splice(at, 2)[1] ?? ""), cwd);
  const hooks = { ...own.hooks };
  for (const event of events) hooks[event] = [...(hooks[event] ?? []), { hooks: [{ type: "command", command }] }];
  const path = join(folder, "settings.json");
  writePrivateFile(path, JSON.stringify({ ...own, ...more, hooks }));
  return [...args, `--settings=${path}`];
}

function settingsIn(given: string, cwd: string): z.infer<typeof settingsSchema> {
  const json = given.trimStart().startsWith("{") ? given : readTextFile(resolve(cwd, given), given);
  try {
    return settingsSchema.parse(JSON.parse(json));
  } catch {
    throw badInput("bad_config", "The --settings in this lane's args are not valid.", "Give JSON, or a JSON file.");
  }
}
