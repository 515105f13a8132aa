import { type FSWatcher, watch, writeFileSync } from "node:fs";
import { join } from "node:path";
import { FALLBACK_POLL_MS, type Topic } from "./store.js";

const UNWATCHED_POLL_MS = 500;

// Watching the database itself would wake on every lease renewal, and before a commit is visible.
// So a writer touches a small file after its commit, and watchers look at that.

export function signal(folder: string, topic: Topic): void {
  try {
    writeFileSync(join(folder, `${topic}.signal`), "\n", { mode: 0o600 });
  } catch {
    // The commit stands, and the fallback poll will find it.
  }
}

export function watchSignals(folder: string, topics: Topic[], onChange: () => void): () => void {
  const names = topics.map((topic) => `${topic}.signal`);
  let watcher: FSWatcher | undefined;
  try {
    watcher = watch(folder, (_, name) => {
      if (name === null || names.includes(name)) onChange();
    }).on("error", onChange);
  } catch {
    // The system is out of watches, so polling has to do.
  }
  // The poll also covers a writer that is killed between its commit and its signal.
  const poll = setInterval(onChange, watcher ? FALLBACK_POLL_MS : UNWATCHED_POLL_MS);
  return () => {
    watcher?.close();
    clearInterval(poll);
  };
}
