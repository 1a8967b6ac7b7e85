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

/** Where an import of a workspace package leads, by that package's own `exports`. */
const inWorkspace = (root) => (name) => {
  const [scope, folder, subpath] = name.split("/");
  if (scope !== "@deploywright") return undefined;
  const { exports } = JSON.parse(readFileSync(`packages/${folder}/package.json`, "utf8"));
  return join(root, folder, (exports[subpath ? `./${subpath}` : "."] ?? exports).replace(/ts$/, "js"));
};

rmSync("dist", { recursive: true, force: true });
compile("--emitDeclarationOnly");
rewriteImports("dist/types", inWorkspace("dist/types"));

compile("--module esnext --moduleResolution bundler --declaration false --noCheck --removeComments --outDir dist/esm");
writeFileSync("dist/esm/package.json", '{ "type": "module", "sideEffects": false }\n');
rewriteImports("dist/esm", inWorkspace("dist/esm"));
await bundleLibraries(manifest);

await writeCommonJs(manifest);
rewriteImports("dist/esm", (name) => (name.startsWith("fp-ts/") ? `fp-ts/es6/${name.slice(6)}.js` : undefined));
