import { type KeyTable, lazy } from "../bindings.js";
import { needsLanded, needsSubject } from "../review/subject.js";
import type { State } from "../state.js";

const page = (): Promise<typeof import("./page.js")> => import("./page.js");
const comments = (): Promise<typeof import("../review/comments.js")> => import("../review/comments.js");
const programs = (): Promise<typeof import("./programs.js")> => import("./programs.js");
const review = (): Promise<typeof import("../review/page.js")> => import("../review/page.js");

const kindAt = ({ page }: State): string | undefined => page?.diff?.item?.kind;
const hasFiles = ({ page }: State): boolean => (page?.diff?.source.files.length ?? 0) > 1;
const needsQuery = ({ page }: State): string | undefined => (page?.diff?.query ? undefined : "Search with / first.");
const needsComment = (state: State): string | undefined =>
  kindAt(state) === "comment" ? undefined : "Move to a comment first.";
const needsLine = (state: State): string | undefined =>
  needsSubject(state) ?? (kindAt(state) === "line" || state.page?.diff?.anchor ? undefined : "Move to a line first.");
const unsent = ({ page }: State): number => page?.diff?.comments.length ?? page?.review?.selectedComments.length ?? 0;
const needsUnsent = (state: State): string | undefined =>
  unsent(state) > 0 ? undefined : "This todo has no comments to send. Add one with c, in its diff.";
const isReviewed = ({ page }: State): boolean =>
  Boolean(page?.diff?.reviewed ?? page?.review?.selected?.todo?.reviewed);

// biome-ignore format: a table reads best with one row to a key
export const DIFF_KEYS: KeyTable = [
  { title: "In a diff", bindings: [
    { keys: ["n", "N"], title: "Next or previous match", scopes: ["diff"], hint: "next match", whyNot: needsQuery, keyOnly: true, run: lazy(page, "toMatch") },
    { keys: ["c", "Enter"], label: "c", title: "Comment, or edit a comment", scopes: ["diff"], hint: (state) => (kindAt(state) === "comment" ? "edit" : "comment"), whyNot: needsSubject, run: lazy(comments, "comment") },
    { keys: ["D", "Delete"], label: "D", title: "Drop the comment", scopes: ["diff"], hint: "drop", whyNot: needsComment, run: lazy(comments, "drop") },
    { keys: ["S"], title: "Send the comments as one", scopes: ["diff", "review"], hint: (state) => `send ${unsent(state)}`, whyNot: needsUnsent, run: lazy(comments, "send") },
    { keys: ["m"], title: "Mark reviewed, and go on", scopes: ["diff", "review"], hint: (state) => !isReviewed(state) && "reviewed", whyNot: needsLanded, run: lazy(review, "markAndGoOn") },
    { keys: ["u"], title: "Unmark it", scopes: ["diff", "review"], hint: (state) => isReviewed(state) && "unmark", whyNot: needsLanded, run: lazy(review, "unmark") },
    { keys: ["Left", "Right", "h", "l"], label: "←→ h l", hintLabel: "←→", title: "From hunk to hunk", scopes: ["diff"], hint: "hunk", keyOnly: true, run: lazy(page, "toChange") },
    { keys: ["[", "]"], hintLabel: "[]", title: "From file to file", scopes: ["diff"], hint: (state) => hasFiles(state) && "file", keyOnly: true, run: lazy(page, "toFile") },
    { keys: ["/"], title: "Search", scopes: ["diff"], hint: "search", run: lazy(page, "askForSearch") },
    { keys: ["v"], title: "Select a range of lines", scopes: ["diff"], hint: "range", whyNot: needsLine, run: lazy(page, "toggleRange") },
    { keys: ["Tab"], title: "Find a file", scopes: ["diff"], hint: (state) => hasFiles(state) && "files", run: lazy(page, "chooseFile") },
    { keys: ["r"], title: "Read a lane's edits again", scopes: ["diff"], hint: (state) => Boolean(needsLanded(state)) && "refresh", run: lazy(page, "readAgain") },
    { keys: ["p", "|"], label: "p", title: "Read it in your pager", scopes: ["diff"], hint: "pager", run: lazy(programs, "inPager") },
    { keys: ["e"], title: "See the file in your editor", scopes: ["diff"], hint: "editor", run: lazy(programs, "inEditor") },
  ] },
];
