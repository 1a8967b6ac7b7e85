// The size of a minified browser bundle that uses one function. It builds the committed HEAD.
import { gzipSync } from "node:zlib";
import { build } from "esbuild";
import { withBuiltPackage } from "../test/support/built-package.js";

const ENTRIES = {
  plan: 'export { plan } from "deploywright";',
  canTrigger: 'export { canTrigger } from "deploywright";',
  "all of deploywright": 'export * from "deploywright";',
};

const kilobytes = (bytes: number): string => `${(bytes / 1000).toFixed(1)} kB`;

void withBuiltPackage(async (resolveDir) => {
  for (const [name, contents] of Object.entries(ENTRIES)) {
    const { outputFiles, metafile } = await build({
      stdin: { contents, resolveDir },
      // Not the checkout's tsconfig, which maps the package's name to its source.
      tsconfigRaw: {},
      bundle: true,
      minify: true,
      format: "esm",
      platform: "browser",
      metafile: true,
      write: false,
    });
    const code = outputFiles[0]!.contents;
    console.log(`browser bundle of ${name}: ${kilobytes(code.length)}, ${kilobytes(gzipSync(code).length)} with gzip`);
    if (!process.argv.includes("--parts")) continue;
    const parts = Object.values(metafile.outputs).flatMap(({ inputs }) => Object.entries(inputs));
    for (const [file, { bytesInOutput }] of parts
      .sort(([, a], [, b]) => b.bytesInOutput - a.bytesInOutput)
      .slice(0, 12)) {
      console.log(`  ${kilobytes(bytesInOutput)}  ${file.replace(/.*\/(node_modules|esm)\//, "")}`);
    }
  }
});
