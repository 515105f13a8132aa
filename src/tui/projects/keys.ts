import type { KeyTable } from "../bindings.js";

export const PROJECT_KEYS: KeyTable = [];
