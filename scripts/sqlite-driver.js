// Which major version of better-sqlite3 is sound on this Node.js. Version 13 crashes Node.js 20, and 12 aborts Node.js 24.19 and later
// during garbage collection. package.json allows both, and npm installs the newest whose `engines` fit.
import { readFileSync } from "node:fs";

export const soundMajor = Number.parseInt(process.versions.node) < 22 ? 12 : 13;

/** Whether the better-sqlite3 whose package.json is at this path is the sound one. */
export const isSound = (manifest) => Number.parseInt(JSON.parse(readFileSync(manifest, "utf8")).version) === soundMajor;
