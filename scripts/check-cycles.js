// Fails on any import cycle in the source. Imports of types count too, which ESLint's rule for cycles leaves out.
import { readFileSync } from "node:fs";
import { relative, resolve } from "node:path";
import ts from "typescript";

const { options, fileNames } = ts.parseJsonConfigFileContent(ts.readConfigFile("tsconfig.json", ts.sys.readFile).config, ts.sys, resolve());
const sources = new Set(fileNames.filter((file) => !file.includes("/.next/")));

const importsOf = (file) =>
  ts
    .preProcessFile(readFileSync(file, "utf8"))
    .importedFiles.filter(({ fileName }) => /^(@\/|\.)/.test(fileName))
    .map(({ fileName }) => ts.resolveModuleName(fileName, file, options, ts.sys).resolvedModule?.resolvedFileName)
    .filter((imported) => sources.has(imported));

const visited = new Set();

function visit(file, path) {
  if (path.includes(file)) {
    const cycle = [...path.slice(path.indexOf(file)), file];
    console.error(`Import cycle: ${cycle.map((one) => relative(".", one)).join(" → ")}`);
    process.exitCode = 1;
  }
  if (visited.has(file)) return;
  visited.add(file);
  for (const imported of importsOf(file)) visit(imported, [...path, file]);
}

for (const file of sources) visit(file, []);
