import { dirname } from "node:path";
import { refusal } from "../../kernel/errors.js";
import { withoutHost } from "../../kernel/hosts.js";
import { decodeText, editTextFile } from "../../system/text-file.js";
import { laneIdsOf, parseTeam } from "../team-file.js";
import { teamSchema } from "../team-schema.js";
import { appendToList } from "../toml-edit.js";
import { parseToml } from "../toml-file.js";
import { covers } from "./entries.js";

/** An `allow` entry, and the lanes that it is for. */
export interface Grant {
  entry: string;
  lanes: string[];
}

export interface TeamFile {
  path: string;
  /** Its name in messages. */
  name: string;
  root: string;
}

/**
 * Adds each entry to the `[[lane]]` of its lanes. Returns the grants as the file now has them: with the other lanes
 * of the same `count`, and without the lanes that it does not have.
 */
export function addToAllow({ path, name, root }: TeamFile, grants: Grant[], { dryRun = false } = {}): Grant[] {
  let written: Grant[] = [];
  editTextFile(path, name, (before) => {
    const plain = decodeText(Buffer.from(before), name);
    parseTeam({ name, text: plain }, dirname(path), root);
    const tables = parseToml({ name, text: plain, errorCode: "bad_config" }, teamSchema).lane ?? [];
    const tableOf = (laneId: string): (typeof tables)[number] | undefined =>
      tables.find((table) => laneIdsOf(table).includes(withoutHost(laneId)));
    written = grants.map(({ entry, lanes }) => ({
      entry,
      lanes: tables.filter((table) => lanes.some((id) => tableOf(id) === table)).flatMap(laneIdsOf),
    }));

    const after = tables.reduce((text, table, index) => {
      const entries = grants
        .filter(({ entry, lanes }) => lanes.some((id) => tableOf(id) === table) && !covers(table.allow ?? [], entry))
        .map(({ entry }) => entry);
      const edited = entries.length > 0 ? appendToList(text, { table: "lane", index, key: "allow" }, entries) : text;
      if (edited !== undefined) return edited;
      const hint = `Add ${JSON.stringify(entries).slice(1, -1)} to allow for lane ${table.id} by hand.`;
      throw refusal("cannot_edit", `${name} is laid out in a way that loopx cannot edit. It is unchanged.`, hint);
    }, before);
    return dryRun ? before : after;
  });
  return written;
}
