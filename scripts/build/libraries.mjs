// A library that package.json does not ask users to install is bundled: only the parts in use, with its licence.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { join } from "node:path";
import { build } from "esbuild";
import { modulesIn, rewriteImports } from "./imports.mjs";

const FOLDER = "dist/esm/vendor";
const fileOf = (library) => join(FOLDER, `${library.replace("@", "").replaceAll("/", "-")}.js`);

/** Each library to bundle, with the names that are imported from it. */
function librariesInUse({ dependencies, peerDependencies }) {
  const installed = Object.keys({ ...dependencies, ...peerDependencies });
  const libraries = new Map();
  for (const file of modulesIn("dist/esm")) {
    const imports = readFileSync(file, "utf8").matchAll(/^(?:import|export) ([^";]+) from "([^".][^"]*)";/gm);
    for (const [, clause, library] of imports) {
      if (isBuiltin(library) || installed.some((name) => `${library}/`.startsWith(`${name}/`))) continue;
      if (!clause.startsWith("{")) throw new Error(`${file}: import from ${library} by name, so that it loads late`);
      const names = clause.match(/(?<=[{,]\s*)\w+/g) ?? [];
      libraries.set(library, new Set([...(libraries.get(library) ?? []), ...names]));
    }
  }
  return libraries;
}

// An ES module cannot `require`, which CommonJS libraries do for Node's own modules.
const importBuiltins = {
  name: "import-builtins",
  setup(bundler) {
    bundler.onResolve({ filter: /^[\w:/]+$/ }, ({ path, kind }) =>
      kind === "require-call" && isBuiltin(path) ? { path: path.replace("node:", ""), namespace: "builtin" } : null,
    );
    bundler.onLoad({ filter: /./, namespace: "builtin" }, ({ path }) => ({
      contents: `import builtin from "node:${path}"; module.exports = builtin;`,
    }));
  },
};

function licenceOf(folder) {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const file = readdirSync(folder).find((entry) => /^licen[sc]e/i.test(entry));
  return `## ${name} ${version}\n\n${file ? readFileSync(join(folder, file), "utf8").trim() : license}\n`;
}

export async function bundleLibraries(manifest) {
  const libraries = librariesInUse(manifest);
  rewriteImports("dist/esm", (name) => (libraries.has(name) ? fileOf(name) : undefined));
  // One build for all, so that what they have in common is there once.
  mkdirSync(FOLDER, { recursive: true });
  for (const [library, names] of libraries)
    writeFileSync(fileOf(library), `export { ${[...names].join(", ")} } from "${library}";`);
  const { metafile } = await build({
    entryPoints: [...libraries.keys()].map(fileOf),
    outdir: FOLDER,
    allowOverwrite: true,
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    mainFields: ["module", "main"],
    target: "es2022",
    minifyWhitespace: true,
    minifySyntax: true,
    metafile: true,
    tsconfigRaw: {},
    plugins: [importBuiltins],
  });
  // The shared chunks only define things, and users' bundlers would warn of an import that takes nothing from one.
  for (const file of modulesIn(FOLDER))
    writeFileSync(file, readFileSync(file, "utf8").replace(/import"\.\/chunk-\w+\.js";/g, ""));
  const folders = new Set(
    Object.keys(metafile.inputs).map((input) => /.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0]),
  );
  const licences = [...folders].filter(Boolean).map(licenceOf).sort();
  writeFileSync("dist/THIRD-PARTY-LICENSES.md", ["# Bundled libraries\n", ...licences].join("\n"));
}
