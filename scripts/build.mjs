// Compiles the workspace into one package: CommonJS for Node, ES modules for bundlers.
// A git install runs this through npm, so it cannot rely on pnpm or on workspace links.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, relative, sep } from "node:path";

const typescript = dirname(createRequire(import.meta.url).resolve("typescript/package.json"));
const compile = (...flags) =>
  execFileSync(process.execPath, [join(typescript, "bin/tsc"), "-p", "tsconfig.build.json", ...flags], {
    stdio: "inherit",
  });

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
compile();
compile(
  "--module",
  "esnext",
  "--moduleResolution",
  "bundler",
  "--declaration",
  "false",
  "--noCheck",
  "--outDir",
  "dist/esm",
);
// Few programs decode a DeploymentConfig stored as YAML, so `deploywright` loads the parser on first use.
const lazyYaml = '{ get parse() { return require("yaml").parse; } }';
rewriteImports("dist/cjs", (text, name) =>
  name.startsWith("core") ? text.replace('require("yaml")', lazyYaml) : text,
);
rewriteImports("dist/esm", (text) => text.replace(/"fp-ts\/(\w+)"/g, '"fp-ts/es6/$1.js"'));
writeFileSync("dist/esm/package.json", '{ "type": "module", "sideEffects": false }\n');
