import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { DeploywrightError, isLeft, type ObjectInput } from "@deploywright/model";
import type { FullClient } from "@deploywright/operations";
import { parseManifests } from "@deploywright/yaml";
import type { WaitFor } from "./readiness.js";

type Definition = ObjectInput & {
  spec: { group: string; names: { kind: string }; versions: { name: string; served: boolean }[] };
};

const isDefinition = (object: ObjectInput): object is Definition => object?.kind === "CustomResourceDefinition";

/** Reads the `crds` option before anything is started. Other kinds in a file are passed over. */
export function readDefinitions(crds: readonly (ObjectInput | string)[]): Definition[] {
  return crds.flatMap((source, index) => {
    const definitions = (typeof source === "string" ? readPath(source) : [source]).filter(isDefinition);
    if (definitions.length > 0) return definitions;
    throw new DeploywrightError("BadRequest", `crds[${index}] holds no CustomResourceDefinition`, { field: "crds" });
  });
}

function readPath(path: string): ObjectInput[] {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) throw new DeploywrightError("BadRequest", `there is no file or folder ${path}`, { field: "crds" });
  if (stats.isDirectory()) {
    return readdirSync(path).flatMap((name) => (/\.(ya?ml|json)$/.test(name) ? readPath(join(path, name)) : []));
  }
  const parsed = parseManifests(readFileSync(path));
  if (isLeft(parsed))
    throw new DeploywrightError(parsed.left.reason, `${path}: ${parsed.left.message}`, { field: "crds" });
  return parsed.right;
}

/** Creates the definitions, and waits until each of their versions can be listed. */
export async function installDefinitions(client: FullClient, crds: Definition[], waitFor: WaitFor): Promise<void> {
  for (const { spec } of await Promise.all(crds.map((crd) => client.create(crd)))) {
    for (const version of spec.versions.filter(({ served }) => served)) {
      const query = { apiVersion: `${spec.group}/${version.name}`, kind: spec.names.kind };
      await waitFor(`${query.kind} to be served`, "kube-apiserver", () => client.list(query).then(() => true));
    }
  }
}
