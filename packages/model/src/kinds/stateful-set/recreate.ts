import type { ByKind } from "../../catalog/by-kind.js";
import type { RecreateRules } from "../../catalog/recreate-rules.js";
import { getIn } from "../../object/json.js";
import { labelMatcher } from "../../selector/label-selector.js";
import type { StatefulSet } from "../workload/workload.js";

const statefulSet: RecreateRules<StatefulSet> = {
  dependents: {
    refsOf({ metadata: { name, namespace }, spec, status }) {
      const first = spec.ordinals?.start ?? 0;
      const length = Math.max(spec.replicas ?? 1, status?.replicas ?? 0);
      return Array.from({ length }, (_, at) => ({
        apiVersion: "v1",
        kind: "Pod",
        namespace,
        name: `${name}-${first + at}`,
      }));
    },
    // The claims of a pod that was scaled away keep their owner, even once the policy is Retain again.
    mayOwnOthers: ({ spec, status }) =>
      status?.observedGeneration !== undefined ||
      getIn(spec, ["persistentVolumeClaimRetentionPolicy", "whenDeleted"]) === "Delete",
    canAdopt: ({ spec }, pod) => labelMatcher(spec.selector)(pod.metadata.labels),
  },
};

export const RECREATE: ByKind<RecreateRules> = { "apps/StatefulSet": statefulSet };
