import { join } from "node:path";
import { defineConfig } from "vitest/config";
import base from "../../../vitest.config.js";

export default defineConfig({
  ...base,
  root: join(import.meta.dirname, "..", "..", ".."),
  test: { ...base.test, include: ["tests/visits/toolchains/*.test.ts"], exclude: [] },
});
