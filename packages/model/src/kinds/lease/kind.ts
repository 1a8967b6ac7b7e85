import { kindRules } from "../../catalog/kind.js";
import type { JsonObject } from "../../object/json.js";
import type { KubeObject } from "../../object/object.js";

type Lease = KubeObject & { spec: JsonObject & { leaseDurationSeconds?: number; leaseTransitions?: number } };

export const lease = kindRules<Lease>({
  apiVersion: "coordination.k8s.io/v1",
  kind: "Lease",
  records: "holder",
  onCreate: dropCoordinatedElection,

  validate({ spec }, check) {
    check.at("spec").atLeast("leaseDurationSeconds", spec.leaseDurationSeconds, 1);
    check.at("spec").atLeast("leaseTransitions", spec.leaseTransitions, 0);
  },
});

/** Its feature gate is off by default. */
export function dropCoordinatedElection({ spec }: Lease): void {
  delete spec.strategy;
  delete spec.preferredHolder;
}
