// Writes the field table from the kube-apiserver on the PATH, and the lists of the kinds' optional files.
// With --check, it fails if any of them would change.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type ControlPlane, startControlPlane } from "deploywright/testing";
import { rawRequest } from "../../test/support/cluster.js";
import { generateLists } from "./lists.js";
import {
  type Definition,
  type Definitions,
  describeServer,
  elementOf,
  type ServedResource,
  typeOf,
} from "./openapi.js";
import { probeZeros } from "./zeros.js";

const TABLE = join(__dirname, "../../packages/model/src/schema/table.generated.ts");

const hasStrategy = (field: Definition, strategy: string): boolean =>
  field["x-kubernetes-patch-strategy"]?.split(",").includes(strategy) ?? false;

function listFlags(field: Definition, definitions: Definitions): string[] {
  const merges = hasStrategy(field, "merge");
  const mergeKey = field["x-kubernetes-patch-merge-key"];
  const listType = field["x-kubernetes-list-type"] ?? (merges ? (mergeKey ? "map" : "set") : "atomic");
  const flags = merges ? [mergeKey ? `merge=${mergeKey}` : "merge"] : [];
  if (listType === "set") flags.push("set");
  if (listType !== "map") return flags;
  flags.push(`keys=${(field["x-kubernetes-list-map-keys"] ?? [mergeKey]).join(",")}`);
  if (definitions.get(elementOf(typeOf(field)))?.["x-kubernetes-map-type"] === "atomic") flags.push("atomicItems");
  return flags;
}

function describeField(field: Definition, zeroSurvives: boolean | undefined, definitions: Definitions): string[] {
  const type = typeOf(field);
  if (field.items) return [type, ...listFlags(field, definitions)];
  const struct = definitions.get(type);
  const words = [type];
  // OpenAPI gives the zero as the default of whatever is not a pointer and is never omitted.
  const isZeroByDefault = ['""', "0", "false", "{}"].includes(JSON.stringify(field.default));
  if (struct || zeroSurvives) words.push(isZeroByDefault ? "always" : "pointer");
  if ((field["x-kubernetes-map-type"] ?? struct?.["x-kubernetes-map-type"]) === "atomic") words.push("atomic");
  if (hasStrategy(field, "replace")) words.push("replace");
  return words;
}

function resourceLine({ apiVersion, kind, path: _path, isWritable: _isWritable, ...facts }: ServedResource): string {
  const stated = Object.entries(facts).filter(([, value]) => value !== undefined);
  return `  "${apiVersion} ${kind}": { ${stated.map(([name, value]) => `${name}: ${JSON.stringify(value)}`).join(", ")} },`;
}

async function generateTable(plane: ControlPlane): Promise<string> {
  const { resources, definitions } = await describeServer(plane);
  const survives = await probeZeros(plane, resources, definitions);

  const types = new Set(resources.map(({ type }) => type));
  const typeLines: string[] = [];
  for (const type of types) {
    const { properties = {}, required = [] } = definitions.get(type) ?? {};
    const fields = Object.entries(properties).map(([name, field]) => {
      if (definitions.has(elementOf(typeOf(field)))) types.add(elementOf(typeOf(field)));
      const words = describeField(field, survives.get(`${type}.${name}`), definitions);
      // Only the core group rounds its resource lists.
      if (type.includes(".")) words[0] = words[0]!.replace("resourceAmount", "quantity");
      if (required.includes(name)) words.push("required");
      return `${/^\w+$/.test(name) ? name : JSON.stringify(name)}: "${words.join(" ")}"`;
    });
    typeLines.push(`  "${type}": { ${fields.join(", ")} },`);
  }

  const { major, minor } = (await rawRequest(plane, "GET", "/version")).body;
  return `// Generated from kube-apiserver ${major}.${minor} by \`pnpm generate\`. Do not edit.
import type { FieldTable, Resource } from "./schema.js";

export const RESOURCES: Readonly<Record<string, Resource>> = {
${resources.map(resourceLine).sort().join("\n")}
};

export const FIELD_TABLE: FieldTable = {
${typeLines.sort().join("\n")}
};
`;
}

function write(path: string, text: string): void {
  if (!process.argv.includes("--check")) writeFileSync(path, text);
  else if (text !== readFileSync(path, "utf8")) throw new Error(`${path} is out of date. Run \`pnpm generate\`.`);
}

async function main(): Promise<void> {
  for (const [path, text] of generateLists()) write(path, text);
  const plane = await startControlPlane();
  try {
    write(TABLE, await generateTable(plane));
  } finally {
    await plane.stop();
  }
}

void main();
