// The edits that loopx makes to a team's file. Each keeps the rest of it byte for byte, or changes nothing.
import { dirname } from "node:path";
import { refusal } from "../kernel/errors.js";
import { withoutHost } from "../kernel/hosts.js";
import { decodeText, editTextFile } from "../system/text-file.js";
import { TRAITS } from "./agent-traits.js";
import { covers } from "./allow/entries.js";
import { laneIdsOf, parseTeam } from "./team-file.js";
import { type LaneEntry, teamSchema } from "./team-schema.js";
import { editKey } from "./toml-edit.js";
import { parseToml } from "./toml-file.js";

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
  /** Check the edit, and save nothing. */
  dryRun?: boolean;
}

/**
 * Adds each entry to the `[[lane]]` of its lanes. Returns the grants as the file now has them: with the other lanes
 * of the same `count`, and without the lanes that it does not have.
 */
export function addToAllow(file: TeamFile, grants: Grant[]): Grant[] {
  const isFor = (table: LaneEntry, { lanes }: Grant): boolean =>
    lanes.some((id) => laneIdsOf(table).includes(withoutHost(id)));
  const tables = editLanes(file, "allow", (table) => {
    const missing = grants.filter((grant) => isFor(table, grant) && !covers(table.allow ?? [], grant.entry));
    return missing.length > 0 ? missing.map(({ entry }) => entry) : undefined;
  });
  return grants.map((grant) => ({ ...grant, lanes: tables.filter((table) => isFor(table, grant)).flatMap(laneIdsOf) }));
}

export function sandboxModelLanes(file: TeamFile): void {
  editLanes(file, "sandbox", ({ agent, sandbox }) => (TRAITS[agent].prompted && !sandbox) || undefined);
}

/** Returns the tables as they were. */
function editLanes(
  { path, name, root, dryRun }: TeamFile,
  key: keyof LaneEntry,
  changeFor: (table: LaneEntry) => string[] | true | undefined,
): LaneEntry[] {
  const tablesIn = (raw: string): LaneEntry[] => {
    const text = decodeText(Buffer.from(raw), name);
    parseTeam({ name, text }, dirname(path), root);
    return parseToml({ name, text, errorCode: "bad_config" }, teamSchema).lane ?? [];
  };
  let tables: LaneEntry[] = [];
  editTextFile(path, name, (before) => {
    tables = tablesIn(before);
    const after = tables.reduce((text, table, index) => {
      const change = changeFor(table);
      const edited = change ? editKey(text, { table: "lane", index, key }, change) : text;
      if (edited !== undefined) return edited;
      const hint = `Add ${key} = ${JSON.stringify(change)} to the lane ${table.id} by hand.`;
      throw refusal("cannot_edit", `${name} is laid out in a way that loopx cannot edit. It is unchanged.`, hint);
    }, before);
    // The new value may not go with another key.
    tablesIn(after);
    return dryRun ? before : after;
  });
  return tables;
}
