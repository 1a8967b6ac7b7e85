// Writes core's field table from the kube-apiserver on the PATH. With --check, fails if the table would change.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type ControlPlane, startControlPlane } from "deploywright/testing";
import { rawRequest } from "../../test/support/cluster.js";
import { type Definition, type Definitions, describeServer, typeOf } from "./openapi.js";
import { probeZeros } from "./zeros.js";

const OUTPUT = join(__dirname, "../../packages/model/src/schema/table.generated.ts");

/** The kinds whose fields go into the table. Of every other kind it holds only what discovery says. */
const DESCRIBED =
  `Deployment StatefulSet DaemonSet ReplicaSet ReplicationController Job CronJob Service ConfigMap Secret
  ServiceAccount PersistentVolumeClaim HorizontalPodAutoscaler PodDisruptionBudget Ingress NetworkPolicy Role RoleBinding
  ClusterRole ClusterRoleBinding Namespace Pod PodTemplate ControllerRevision Event Lease ResourceQuota LimitRange
  PersistentVolume StorageClass PriorityClass IngressClass Endpoints`.split(/\s+/);

const elementOf = (type: string): string => type.replace(/^(\[\]|\{\})+/, "");

function listFlags(field: Definition, definitions: Definitions): string[] {
  const merges = field["x-kubernetes-patch-strategy"]?.includes("merge");
  const mergeKey = field["x-kubernetes-patch-merge-key"];
  const listType = field["x-kubernetes-list-type"] ?? (merges ? (mergeKey ? "map" : "set") : "atomic");
  if (listType !== "map") return listType === "set" ? ["set"] : [];
  const atomicItems = definitions.get(elementOf(typeOf(field)))?.["x-kubernetes-map-type"] === "atomic";
  return [
    `keys=${(field["x-kubernetes-list-map-keys"] ?? [mergeKey]).join(",")}`,
    ...(atomicItems ? ["atomicItems"] : []),
  ];
}

function describeField(field: Definition, zeroSurvives: boolean | undefined, definitions: Definitions): string[] {
  const type = typeOf(field);
  if (field.items) return [type, ...listFlags(field, definitions)];
  const struct = definitions.get(type);
  const atomic = (field["x-kubernetes-map-type"] ?? struct?.["x-kubernetes-map-type"]) === "atomic" ? ["atomic"] : [];
  // OpenAPI gives the zero as the default of whatever is not a pointer and is never omitted.
  const isZeroByDefault = ['""', "0", "false", "{}"].includes(JSON.stringify(field.default));
  if (!struct && !zeroSurvives) return [type, ...atomic];
  return [type, isZeroByDefault ? "always" : "pointer", ...atomic];
}

async function generate(plane: ControlPlane): Promise<string> {
  const { resources, definitions } = await describeServer(plane);
  const described = resources.filter(({ kind }) => DESCRIBED.includes(kind));
  const survives = await probeZeros(plane, described, definitions);

  const types = new Set(described.map(({ type }) => type ?? ""));
  const typeLines: string[] = [];
  for (const type of types) {
    const { properties = {}, required = [] } = definitions.get(type) ?? {};
    const fields = Object.entries(properties).map(([name, field]) => {
      if (definitions.has(elementOf(typeOf(field)))) types.add(elementOf(typeOf(field)));
      const words = describeField(field, survives.get(`${type}.${name}`), definitions);
      return `${/^\w+$/.test(name) ? name : JSON.stringify(name)}: "${[...words, ...(required.includes(name) ? ["required"] : [])].join(" ")}"`;
    });
    typeLines.push(`  "${type}": { ${fields.join(", ")} },`);
  }

  const resourceLines = resources.map((resource) => {
    const { apiVersion, kind, plural, namespaced, hasStatus } = resource;
    const type = described.includes(resource) ? `, type: "${resource.type}"` : "";
    return `  "${apiVersion} ${kind}": { plural: "${plural}", namespaced: ${namespaced}, hasStatus: ${hasStatus}${type} },`;
  });
  const { major, minor } = (await rawRequest(plane, "GET", "/version")).body;
  return `// Generated from kube-apiserver ${major}.${minor} by \`pnpm generate\`. Do not edit.
import type { FieldTable, Resource } from "./schema.js";

export const RESOURCES: Readonly<Record<string, Resource>> = {
${resourceLines.sort().join("\n")}
};

export const FIELD_TABLE: FieldTable = {
${typeLines.sort().join("\n")}
};
`;
}

async function main(): Promise<void> {
  const plane = await startControlPlane();
  try {
    const table = await generate(plane);
    if (!process.argv.includes("--check")) writeFileSync(OUTPUT, table);
    else if (table !== readFileSync(OUTPUT, "utf8"))
      throw new Error("The field table is out of date. Run `pnpm generate`.");
  } finally {
    await plane.stop();
  }
}

void main();
