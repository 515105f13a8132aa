import { SqliteStore } from "../store/sqlite-store.js";
import type { Store } from "../store/store.js";
import { kernelFile, type Project } from "./project.js";

/** The one place that picks a project's store. */
export async function openStore(project: Project): Promise<Store> {
  return new SqliteStore(kernelFile(project));
}
