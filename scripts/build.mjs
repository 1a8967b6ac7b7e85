// Compiles the workspace into one package: declarations, ES modules for bundlers, and CommonJS for Node.
// A git install runs this through npm, so it cannot rely on pnpm or on workspace links.
import { execFileSync } from "node:child_process";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { writeCommonJs } from "./build/commonjs.mjs";
import { rewriteImports } from "./build/imports.mjs";
import { bundleLibraries } from "./build/libraries.mjs";

const manifest = JSON.parse(readFileSync("package.json", "utf8"));
const typescript = dirname(createRequire(import.meta.url).resolve("typescript/package.json"));
const compile = (flags) =>
  execFileSync(process.execPath, [join(typescript, "bin/tsc"), "-p", "tsconfig.build.json", ...flags.split(" ")], {
    stdio: "inherit",
  });

const workspaceIndex = (root) => (name) =>
  name.startsWith("@deploywright/") ? join(root, name.split("/")[1], "src/index.js") : undefined;

rmSync("dist", { recursive: true, force: true });
compile("--emitDeclarationOnly");
rewriteImports("dist/types", workspaceIndex("dist/types"));

compile("--module esnext --moduleResolution bundler --declaration false --noCheck --removeComments --outDir dist/esm");
writeFileSync("dist/esm/package.json", '{ "type": "module", "sideEffects": false }\n');
rewriteImports("dist/esm", workspaceIndex("dist/esm"));
await bundleLibraries(manifest);

await writeCommonJs(manifest);
rewriteImports("dist/esm", (name) => (name.startsWith("fp-ts/") ? `fp-ts/es6/${name.slice(6)}.js` : undefined));
