import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";

/** The modules and declaration files under a folder. */
export const modulesIn = (root) =>
  readdirSync(root, { recursive: true })
    .filter((name) => /\.(js|d\.ts)$/.test(name))
    .map((name) => join(root, name));

/** Points imports elsewhere. `redirect` gives a path under dist/, another specifier, or nothing. */
export function rewriteImports(root, redirect) {
  for (const file of modulesIn(root)) {
    const text = readFileSync(file, "utf8").replace(/(?<= from "|\bimport\(")[^".][^"]*(?=")/g, (name) => {
      const target = redirect(name) ?? name;
      return target.startsWith(`dist${sep}`) ? relative(dirname(file), target).replaceAll(sep, "/") : target;
    });
    writeFileSync(file, text);
  }
}
