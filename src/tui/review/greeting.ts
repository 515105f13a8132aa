import type { Dashboard } from "../dashboard.js";

/** Says what has happened since the person last looked. Call it after the first frame. */
export async function greet(_dashboard: Dashboard): Promise<void> {}
