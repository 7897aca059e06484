import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

const suite = (name, options) => ({ extends: true, test: { name, include: [`tests/${name}/**/*.test.ts`], ...options } });
const realParts = { testTimeout: 240_000, hookTimeout: 240_000, globalSetup: "tests/support/suite-setup.ts" };

export default defineConfig({
  resolve: { alias: { "@": fileURLToPath(new URL(".", import.meta.url)) } },
  test: {
    // The broker and browser suites mostly wait on the broker's statistics, so they overlap well on few cores.
    maxWorkers: 6,
    maxConcurrency: 30,
    projects: [
      suite("broker", realParts),
      suite("browser", realParts),
      suite("unit", { testTimeout: 600_000 }),
      suite("postgres", {
        ...realParts,
        globalSetup: "tests/support/postgres-setup.ts",
        // The store's own tests run on both databases.
        include: ["tests/postgres/**/*.test.ts", "tests/unit/store*.test.ts"],
      }),
      suite("drill", { ...realParts, testTimeout: 1_200_000 }),
    ],
  },
});
