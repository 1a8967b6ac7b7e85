// Most of the time of an import goes to finding and opening files, so modules are joined into a few chunks, which the
// entry points share: there is one copy of every class, and each entry point loads only what it uses.
import { chmodSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { build, transform } from "esbuild";
import { modulesIn } from "./imports.mjs";

const LAZY = `module.exports = (load) => {
  let library;
  return new Proxy({}, { get: (_, name) => (library ??= load())[name] });
};
`;

const keepVendorApart = {
  name: "keep-vendor-apart",
  setup(bundler) {
    bundler.onResolve({ filter: /\.\.\/vendor\// }, ({ path }) => ({
      path: `./vendor/${basename(path)}`,
      external: true,
      sideEffects: false,
    }));
  },
};

async function write(file, esm, amend = (code) => code) {
  const { code } = await transform(esm, { format: "cjs", platform: "node", target: "node20" });
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, `"use strict";\n${amend(code)}`);
}

/** Few programs need a given library, so each is loaded on first use. */
const loadLate = (code) =>
  code.replace(
    /= (require\("(?:\.\/vendor\/[^"]+|immer|@noble\/hashes\/\w+)"\));/g,
    '= require("./lazy.js")(() => $1);',
  );

/**
 * esbuild would reach another chunk's function through two getters at every call, which V8 cannot inline. Reading
 * them once is safe, as chunks have no cycles and lint lets no module export a variable that changes.
 */
const bindChunksOnce = (esm) =>
  esm.replace(
    /^import (\{[^}]*\}) from ("\.\/chunk-\w+\.js");$/gm,
    (_, names, chunk) => `const ${names.replaceAll(" as ", ": ")} = require(${chunk});`,
  );

// Under jest each read of a global is a slow call out of its sandbox, which doubled the time of a test on the test
// cluster. Those that tests replace, such as Date and the timers, are not among these.
const LOCAL_GLOBALS = `const { Array, Boolean, Infinity, JSON, Map, Math, Number, Object, Set, String, Symbol, WeakMap } = globalThis;\n`;

// esbuild exports getters, which a test could not spy on.
const PLAIN_EXPORTS = `module.exports = Object.defineProperty({ ...module.exports }, "__esModule", { value: true });\n`;
const withPlainExports = (code) => code.replace("// Annotate the CommonJS export", `${PLAIN_EXPORTS}$&`);

export async function writeCommonJs({ exports, bin = {} }) {
  const entries = [...Object.values(exports).map((entry) => entry.default), ...Object.values(bin)].filter(Boolean);
  const { outputFiles } = await build({
    entryPoints: entries.map((file) => join("dist/esm/deploywright/src", basename(file))),
    outdir: "dist/cjs",
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    packages: "external",
    tsconfigRaw: {},
    plugins: [keepVendorApart],
    write: false,
  });
  for (const { path, text } of outputFiles) {
    const isEntry = entries.some((file) => basename(file) === basename(path));
    const [shebang] = /^(#!.*\n)?/.exec(text);
    const esm = bindChunksOnce(text.slice(shebang.length));
    await write(path, esm, (code) => LOCAL_GLOBALS + loadLate(isEntry ? withPlainExports(code) : code));
    if (!shebang) continue;
    writeFileSync(path, shebang + readFileSync(path, "utf8"));
    chmodSync(path, 0o755);
  }
  for (const file of existsSync("dist/esm/vendor") ? modulesIn("dist/esm/vendor") : [])
    await write(join("dist/cjs/vendor", basename(file)), readFileSync(file, "utf8"));
  writeFileSync("dist/cjs/lazy.js", LAZY);
}
