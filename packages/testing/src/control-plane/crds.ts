import { DeploywrightError, type ObjectInput } from "@deploywright/core";
import type { FullClient } from "@deploywright/operations";
import type { WaitFor } from "./readiness.js";

type Definition = ObjectInput & {
  spec: { group: string; names: { kind: string }; versions: { name: string; served: boolean }[] };
};

/** Checks the `crds` option before anything is started. */
export function readDefinitions(crds: readonly ObjectInput[]): Definition[] {
  return crds.map((crd, index) => {
    if (crd?.kind === "CustomResourceDefinition") return crd as Definition;
    throw new DeploywrightError("BadRequest", `crds[${index}] is not a CustomResourceDefinition`, { field: "crds" });
  });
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
