// The program that Claude Code runs before a file tool: `guard LIMITS_FILE`, with the call's JSON on stdin.
import { readFileSync } from "node:fs";
import { callSchema, judge, limitsSchema, type Verdict } from "./file-guard.js";

function verdict(): Verdict {
  try {
    const read = (file: string | number): unknown => JSON.parse(readFileSync(file, "utf8"));
    return judge(callSchema.parse(read(0)), limitsSchema.parse(read(process.argv[2] ?? "")));
  } catch (error) {
    // A hook that crashes lets the call through.
    return { denial: `The sandbox could not check this call: ${error}` };
  }
}

const found = verdict();
const decision =
  "denial" in found
    ? { permissionDecision: "deny", permissionDecisionReason: found.denial }
    : { permissionDecision: "allow", updatedInput: found.input };
console.log(JSON.stringify({ hookSpecificOutput: { hookEventName: "PreToolUse", ...decision } }));
