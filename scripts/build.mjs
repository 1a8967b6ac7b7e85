// Compiles the workspace into one package: ES modules for bundlers, and CommonJS for Node, a file for each package.
// A git install runs this through npm, so it cannot rely on pnpm or on workspace links.
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, relative, sep } from "node:path";
import { build } from "esbuild";

const typescript = dirname(createRequire(import.meta.url).resolve("typescript/package.json"));
const compile = (flags) =>
  execFileSync(process.execPath, [join(typescript, "bin/tsc"), "-p", "tsconfig.build.json", ...flags.split(" ")], {
    stdio: "inherit",
  });

// Most of the time of an import goes to finding and opening files, so each package becomes one.
async function joinAsCommonJs(folder) {
  const options = { bundle: true, packages: "external", platform: "node", target: "node20", tsconfigRaw: {} };
  const [from, to] = [`dist/esm/${folder}/src`, `dist/cjs/${folder}/src`];
  await build({ ...options, entryPoints: [`${from}/index.js`], format: "cjs", outfile: `${to}/index.js` });
  if (!existsSync(`${from}/public.js`)) return;
  // What users get is a choice from the same file, so that there is one copy of every class and cache.
  const asked = { entryPoints: [`${from}/public.js`], format: "esm", metafile: true, write: false };
  const [{ exports }] = Object.values((await build({ ...options, ...asked })).metafile.outputs);
  const lines = ['const all = require("./index.js");', ...exports.map((name) => `exports.${name} = all.${name};`)];
  const marker = 'Object.defineProperty(exports, "__esModule", { value: true });';
  writeFileSync(`${to}/public.js`, ['"use strict";', marker, ...lines, ""].join("\n"));
}

function rewriteImports(root, rewriteMore) {
  for (const name of readdirSync(root, { recursive: true })) {
    if (!/\.(js|d\.ts)$/.test(name)) continue;
    const file = join(root, name);
    const text = readFileSync(file, "utf8").replace(/"@deploywright\/(\w+)"/g, (_, folder) =>
      JSON.stringify(relative(dirname(file), join(root, folder, "src/index.js")).replaceAll(sep, "/")),
    );
    writeFileSync(file, rewriteMore(text, name));
  }
}

rmSync("dist", { recursive: true, force: true });
compile("--emitDeclarationOnly");
compile("--module esnext --moduleResolution bundler --declaration false --noCheck --outDir dist/esm");
await Promise.all(readdirSync("dist/esm").map(joinAsCommonJs));
// Few programs decode a DeploymentConfig stored as YAML, so `deploywright` loads the parser on first use.
const lazyYaml = '{ get parse() { return require("yaml").parse; } }';
rewriteImports("dist/cjs", (text, name) =>
  name.startsWith("core") ? text.replace('require("yaml")', lazyYaml) : text,
);
rewriteImports("dist/esm", (text) => text.replace(/"fp-ts\/(\w+)"/g, '"fp-ts/es6/$1.js"'));
writeFileSync("dist/esm/package.json", '{ "type": "module", "sideEffects": false }\n');
