import type { ByKind } from "../../catalog/by-kind.js";
import type { ServerRules } from "../../catalog/server-rules.js";
import { getIn } from "../../object/json.js";
import { readQuantity } from "../../quantity/quantity.js";
import { podFeatureGates } from "../pod-template/feature-gates.js";
import { allContainers, type Pod, type PodSpec, type ResourceRequirements } from "../pod-template/pod.js";
import type { Toleration } from "../pod-template/scheduling.js";
import { untoleratedOutages } from "./update.js";

const QOS_RESOURCES = ["cpu", "memory"];

const rules: ServerRules<Pod> = {
  returnsDeleted: true,
  ...podFeatureGates([]),
  isGraceful: true,
  statusIgnores: ["ownerReferences"],
  selectableFields: {
    "spec.host": (object) => (getIn(object, ["spec", "nodeName"]) as string | undefined) ?? "",
    "spec.hostNetwork": "false",
    "spec.nodeName": "",
    "spec.restartPolicy": "",
    "spec.schedulerName": "",
    "spec.serviceAccountName": "",
    "status.nominatedNodeName": "",
    "status.phase": "",
    "status.podIP": "",
    // The server accepts this field, and never fills it in.
    "status.podIPs": () => "",
  },

  prepareCreate(object) {
    const { spec } = object;
    tolerateBriefOutages(spec);
    spec.priority ??= 0;
    spec.preemptionPolicy ??= "PreemptLowerPriority";
    Object.assign(object, { status: { phase: "Pending", qosClass: qosClassOf(object) } });
  },

  prepareUpdate(next, current) {
    const { spec } = next;
    const { priority, preemptionPolicy } = current.spec;
    tolerateBriefOutages(spec);
    spec.priority ??= priority;
    spec.preemptionPolicy ??= preemptionPolicy;
  },

  prepareStatus(next, current) {
    const qosClass = getIn(current, ["status", "qosClass"]);
    Object.assign(next, { status: { qosClass, ...next.status } });
  },
};

export const SERVER: ByKind<ServerRules> = { "/Pod": rules };

function tolerateBriefOutages(spec: PodSpec): void {
  const added = untoleratedOutages(spec).map((key) => ({
    key,
    operator: "Exists",
    effect: "NoExecute",
    tolerationSeconds: 300,
  }));
  spec.tolerations = [...((spec.tolerations ?? []) as Toleration[]), ...added];
}

function qosClassOf({ spec }: Pod): string {
  const podLevel = getIn(spec, ["resources"]) as ResourceRequirements | undefined;
  const amounts = (podLevel ? [podLevel] : allContainers(spec).map(({ resources }) => resources)).flatMap((resources) =>
    QOS_RESOURCES.map((name) => ({
      request: readQuantity(resources?.requests?.[name] ?? 0).nanos,
      limit: readQuantity(resources?.limits?.[name] ?? 0).nanos,
    })),
  );
  if (amounts.every(({ request, limit }) => request === 0n && limit === 0n)) return "BestEffort";
  return amounts.every(({ request, limit }) => limit > 0n && request === limit) ? "Guaranteed" : "Burstable";
}
