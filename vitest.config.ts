import { defineConfig } from "vitest/config";

export default defineConfig({
  define: { LOOPX_VERSION: '"0.0.0"' },
  test: {
    include: ["tests/**/*.test.{ts,tsx}"],
    // These need the agent CLIs, which are too large for the ordinary install: see `npm run test:agents`.
    exclude: ["tests/agents/**"],
    testTimeout: 180_000,
    hookTimeout: 180_000,
    // Most tests wait on other processes, so even a small machine can run a few at once.
    maxWorkers: Math.max(3, process.getBuiltinModule("node:os").availableParallelism()),
    reporters: ["default", "./tests/support/count-reporter.ts"],
  },
});
