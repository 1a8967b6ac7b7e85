// Fails on an import cycle between files or folders, type-only imports included. oxlint knows only those between files.
// An import counts as an edge between the two entries of the nearest folder that holds both ends.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path/posix";

const root = process.argv[2] ?? "packages";
const sources = readdirSync(root)
  .flatMap((name) =>
    readdirSync(join(root, name, "src"), { recursive: true }).map((file) => join(root, name, "src", file)),
  )
  .filter((file) => file.endsWith(".ts") && !file.endsWith(".test.ts"));

function importsOf(file) {
  const specifiers = readFileSync(file, "utf8").match(/(?<=from "|import\(")(\.|@deploywright\/)[^"]+/g) ?? [];
  return specifiers.map((name) =>
    name.startsWith(".")
      ? join(dirname(file), name.replace(/\.js$/, ".ts"))
      : join(root, name.split("/")[1], "src/index.ts"),
  );
}

/** From each entry to those that it imports, with one import as the evidence. */
const edges = new Map();
for (const file of sources) {
  for (const target of importsOf(file)) {
    const depth = file.split("/").findIndex((part, index) => part !== target.split("/")[index]);
    const [from, to] = [file, target].map((path) => path.split("/", depth + 1).join("/"));
    if (!edges.has(from)) edges.set(from, new Map());
    edges.get(from).set(to, `${file} imports ${target}`);
  }
}

const finished = new Set();
function visit(entry, trail) {
  if (finished.has(entry)) return;
  const start = trail.findIndex((step) => step.entry === entry);
  if (start >= 0) {
    console.error(`Import cycle through ${entry}:`);
    for (const { evidence } of trail.slice(start)) console.error(`  ${evidence}`);
    process.exitCode = 1;
    return;
  }
  for (const [next, evidence] of edges.get(entry) ?? []) visit(next, [...trail, { entry, evidence }]);
  finished.add(entry);
}
for (const entry of edges.keys()) visit(entry, []);
