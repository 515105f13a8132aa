// Claude Code's file tools run outside the sandbox. This decides, before each call, whether the sandbox would allow it.
import { resolve } from "node:path";
import * as z from "zod/mini";
import { hostName, parseDomain, permits } from "../../config/domains.js";
import { accessTo, destinationOf, existing } from "../../sandbox/paths.js";
import { isWithin } from "../../system/files.js";

export const GUARDED_TOOLS = ["Read", "Edit", "Write", "NotebookEdit", "Glob", "Grep", "WebFetch"];
const PATH_KEYS: Record<string, string> = { Glob: "path", Grep: "path", NotebookEdit: "notebook_path" };

const paths = z.array(z.string());
export const limitsSchema = z.object({
  writable: paths,
  readable: paths,
  hidden: paths,
  domains: z.optional(paths),
  home: z.string(),
  tmp: z.optional(z.string()),
});
export const callSchema = z.object({
  tool_name: z.string(),
  tool_input: z.record(z.string(), z.unknown()),
  cwd: z.string(),
  transcript_path: z.string(),
});

type Limits = z.infer<typeof limitsSchema>;
/** A denial is worded as the system's own would be, so that the runner finds the key that permits it. */
export type Verdict = { denial: string } | { input: Record<string, unknown> };

export function judge(call: z.infer<typeof callSchema>, limits: Limits): Verdict {
  const { tool_name: tool, tool_input: input } = call;
  if (tool === "WebFetch") return judgeFetch(input, limits.domains);
  const isSearch = tool === "Glob" || tool === "Grep";
  const key = PATH_KEYS[tool] ?? "file_path";
  const given = String(input[key] ?? "").trim();
  const inside = resolve(
    call.cwd,
    given.replace(/^~(?=\/|$)/, () => limits.home),
  );
  const path = inside.replace(/^\/tmp(?=\/|$)/, (same) => limits.tmp ?? same);
  const real = destinationOf(path);
  // The tool gets the very path that was judged.
  const allowed = { input: { ...input, [key]: path } };
  if (!real) return { denial: `${path} is a link that leads nowhere.` };
  const access = accessTo(limits, real);
  if (/Edit|Write/.test(tool)) return access === "writable" ? allowed : { denial: `Read-only file system: '${real}'` };
  // A long output is saved beside the transcript, for the model to read.
  if (existing([call.transcript_path.replace(/\.jsonl$/, "")]).some((folder) => isWithin(real, folder))) return allowed;
  const closed = [...limits.hidden, "/proc", "/dev"];
  if (access === "hidden" || /^\/(proc|dev)(\/|$)/.test(real)) return { denial: `Permission denied: '${real}'` };
  const leaves = tool === "Glob" && /(^|[{,])\s*[/~]|\.\./.test(String(input.pattern));
  if (isSearch && (leaves || closed.some((folder) => isWithin(folder, real))))
    return { denial: "This search would pass through hidden folders. Search with Bash instead." };
  return allowed;
}

function judgeFetch(input: Record<string, unknown>, domains: string[] | undefined): Verdict {
  const url = new URL(String(input.url));
  const port = Number(url.port || (url.protocol === "http:" ? 80 : 443));
  const listed = domains?.flatMap((entry) => parseDomain(entry) ?? []);
  if (!listed || permits(listed, hostName(url.hostname), port)) return { input };
  return { denial: `Could not resolve host: ${url.hostname}` };
}
