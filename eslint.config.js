import next from "eslint-config-next/core-web-vitals";
import { defineConfig, globalIgnores } from "eslint/config";
import typescript from "typescript-eslint";

const engine = { uses: ["lib/text", "lib/signals", "lib/capacity", "lib/config"], types: ["lib/rabbitmq"] };

/** The engine's stages, in order. Each may import only those before it. */
const STAGES = ["observe", "baselines", "rules", "incidents", "diagnose", "notify", "views"];
const afterStages = (earlier) => ({ ...engine, uses: [...engine.uses, ...earlier.map((stage) => `lib/engine/${stage}`)] });

/** What each folder may import. `types` may be imported with `import type` only. */
const layers = {
  "lib/text": { uses: [] },
  "lib/oauth": { uses: [] },
  "lib/rabbitmq": { uses: ["lib/text", "lib/signals", "lib/oauth"] },
  "lib/config": { uses: ["lib/text"], types: ["lib/rabbitmq", "lib/oauth"] },
  "lib/signals": { uses: ["lib/text"], types: ["lib/rabbitmq"] },
  "lib/capacity": { uses: ["lib/text", "lib/signals", "lib/config"], types: ["lib/rabbitmq", "lib/engine"] },
  "lib/audit": { uses: ["lib/text", "lib/signals", "lib/capacity", "lib/config"], types: ["lib/rabbitmq", "lib/engine"] },
  "lib/engine": engine,
  "lib/simulator": { uses: [], types: ["lib/rabbitmq"] },
  "lib/replay": { uses: ["lib/text", "lib/simulator", "lib/signals", "lib/config", "lib/engine", "lib/store"], types: ["lib/rabbitmq"] },
  "lib/coverage": {
    uses: ["lib/text", "lib/simulator", "lib/signals", "lib/config", "lib/engine", "lib/store", "lib/replay"],
    types: ["lib/rabbitmq"],
  },
  "lib/report": { uses: ["lib/text", "lib/config", "lib/engine", "lib/store", "lib/replay"], types: ["lib/coverage"] },
  "lib/store": { uses: ["lib/text", "lib/signals", "lib/config", "lib/engine"], types: ["lib"] },
  ...Object.fromEntries(STAGES.map((stage, index) => [`lib/engine/${stage}`, afterStages(STAGES.slice(0, index))])),
  alerts: { uses: ["lib"] },
  app: { uses: ["lib"] },
};

function importsOf(folder, { uses, types = [] }) {
  const outside = (folders) => `^@/(?!(${[folder, ...folders].join("|")})/)`;
  const message = `${folder} may not import this; see docs/architecture.md.`;
  const patterns = [
    { regex: outside([...uses, ...types]), message },
    ...types.map((typesOnly) => ({ regex: `(?=${outside(uses)})@/${typesOnly}/`, message, allowTypeImports: true })),
    { regex: "^\\.\\./", message: "Reach other folders through @/." },
  ];
  return { files: [`${folder}/**`], rules: { "@typescript-eslint/no-restricted-imports": ["error", { patterns }] } };
}

export default defineConfig(
  globalIgnores([".next", "dist", "data", "next-env.d.ts"]),
  { files: ["app/**/*.{ts,tsx}"], extends: [next] },
  typescript.configs.strict,
  {
    rules: {
      eqeqeq: "error",
      "@typescript-eslint/no-dynamic-delete": "off", // engine state is plain JSON, so its maps are objects
      "@typescript-eslint/no-unused-vars": ["error", { ignoreRestSiblings: true }],
    },
  },
  {
    files: ["{alerts,cli,lib}/**/*.ts"],
    rules: { "@typescript-eslint/explicit-module-boundary-types": "error" },
  },
  { files: ["tests/**"], rules: { "@typescript-eslint/no-non-null-assertion": "off" } },
  Object.entries(layers).map(([folder, allowed]) => importsOf(folder, allowed)),
);
