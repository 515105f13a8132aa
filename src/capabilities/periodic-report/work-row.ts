// One todo on the page: the account that `review` gives, with its diff folded under it.

import { reportedText, type Statement } from "../../control/views/account.js";
import { describeEffort, describeOutcome, describeSize } from "../../control/views/account-words.js";
import { describeVerdict } from "../../control/views/verdicts.js";
import { passagesOf } from "../../kernel/state/caveats.js";
import { describeFlag } from "../../kernel/state/findings.js";
import { label, shortId } from "../../kernel/state/todo.js";
import { listOf } from "../../kernel/text.js";
import type { ShownChange } from "./changes.js";
import { webAddress } from "./links.js";
import { html, type Markup } from "./markup.js";
import { proofWord } from "./text.js";
import type { Work } from "./work-lists.js";

const FILES_NAMED = 12;
const PROOF_TONES: Record<string, string> = { proven: "good", unchecked: "warn" };

export function workRow(work: Work, change: ShownChange | undefined, goalFlag: string): Markup {
  const { todo_id, text, by, flags, accounts, verdicts, failures } = work;
  const proof = proofWord(work);
  const facts = [
    proof && html`<span class="${PROOF_TONES[proof]}">${proof}</span>`,
    describeSize(change ?? {}),
    `by ${by}`,
    ...describeEffort(work),
    ...whereabouts(work, change),
    work.reviewed && "reviewed",
  ].filter(Boolean);
  return html`<li id="${todo_id}"><a class="id" href="#${todo_id}">${label(todo_id)}</a><div class="work">
<p class="title">${text}</p><p class="dim">${facts.map((fact, index) => html`${index > 0 && " · "}${fact}`)}</p>
${flags.map((flag) => html`<p class="warn">${describeFlag(flag)}</p>`)}
${accounts.map(statement)}
${verdicts.map((verdict) => html`<p class="verdict"><span class="${verdict.approved ? "good" : "warn"}">${describeVerdict(verdict)}</span>${verdict.note && `: ${verdict.note}`}</p>`)}
${failures.length > 0 && html`<details><summary>What failed on the way</summary><pre>${failures.join("\n")}</pre></details>`}
${change && change.files.length > 0 && diffPart(todo_id, change, goalFlag)}</div></li>`;
}

function whereabouts(work: Work, change: ShownChange | undefined): (Markup | string | false | undefined)[] {
  const request = work.pull_request && webAddress(work.pull_request);
  const commits = (change?.commits ?? []).map((id) => {
    const [code, url] = [html`<code>${id.slice(0, 7)}</code>`, change?.links.get(id)];
    return url ? html`<a href="${url}" rel="noreferrer">${code}</a>` : code;
  });
  return [
    ...(change || work.outcome !== "landed" ? commits : [html`<code>${work.where}</code>`]),
    request && html`<a href="${request}" rel="noreferrer">${request.replace(/^https?:\/\//, "")}</a>`,
    (!request || work.outcome === "reverted") && work.outcome !== "landed" && describeOutcome(work),
    change?.unmerged && "not merged yet",
    change?.removed_from && html`<span class="warn">taken off ${change.removed_from}</span>`,
  ].map((part) => part ?? undefined);
}

/** A last message is folded unless it has a caveat. */
function statement(said: Statement): Markup {
  const { last_message: last } = said;
  const isOpen = last && passagesOf(last).some(({ caveat }) => caveat);
  return html`<blockquote>${marked(reportedText(said))}</blockquote>
${last && html`<details${isOpen && html` open`}><summary>Its last message</summary><blockquote>${marked(last)}</blockquote></details>`}`;
}

function marked(text: string): Markup[] {
  return passagesOf(text).map((part) => (part.caveat ? html`<mark>${part.text}</mark>` : html`${part.text}`));
}

function diffPart(id: string, { files, diff }: ShownChange, goalFlag: string): Markup {
  const command = html`<code>loopx todo diff ${shortId(id)}${goalFlag}</code>`;
  if (!diff) return html`<p class="dim">${listOf(files, FILES_NAMED)} · ${command}</p>`;
  return html`<details><summary>Diff: ${listOf(files, FILES_NAMED)}</summary><pre class="diff">${diffRows(diff.patch)}</pre>
${diff.cut && html`<p class="dim">It is cut short here. All of it: ${command}</p>`}</details>`;
}

function diffRows(patch: string): Markup[] {
  const signs: Record<string, string> = { "+": "added", "-": "removed", "@": "hunk" };
  let inHunk = false;
  return patch.split("\n").flatMap((row) => {
    const isFile = row.startsWith("diff --");
    inHunk = !isFile && (inHunk || row.startsWith("@@"));
    if (isFile) return html`<span class="file">${row.replace(/^diff --git a\/(.*) b\/\1$/, "$1")}</span>`;
    if (!inHunk && /^(index|---|\+\+\+) /.test(row)) return [];
    return html`<span class="${inHunk ? signs[row.charAt(0)] : "hunk"}">${row || " "}</span>`;
  });
}
