import { DeploywrightError, describeRef, groupOf, type KubeObject, type Ref } from "@deploywright/model";

type KindName = { apiVersion: string; kind: string };

// Each stage holds what the server, or a pod, expects to exist before the next one's objects arrive.
const STAGES: readonly (readonly string[])[] = [
  ["/Namespace", "apiextensions.k8s.io/CustomResourceDefinition"],
  [
    "/ResourceQuota",
    "/LimitRange",
    "/ServiceAccount",
    "/PersistentVolume",
    "rbac.authorization.k8s.io/Role",
    "rbac.authorization.k8s.io/ClusterRole",
    "networking.k8s.io/NetworkPolicy",
    "networking.k8s.io/IngressClass",
    "node.k8s.io/RuntimeClass",
    "scheduling.k8s.io/PriorityClass",
    "storage.k8s.io/StorageClass",
  ],
  [
    "/ConfigMap",
    "/Secret",
    "/PersistentVolumeClaim",
    "/Service",
    "rbac.authorization.k8s.io/RoleBinding",
    "rbac.authorization.k8s.io/ClusterRoleBinding",
    "image.openshift.io/ImageStream",
  ],
  [
    "/Pod",
    "/ReplicationController",
    "/DeploymentConfig",
    "apps.openshift.io/DeploymentConfig",
    "apps/Deployment",
    "apps/StatefulSet",
    "apps/DaemonSet",
    "apps/ReplicaSet",
    "batch/Job",
    "batch/CronJob",
  ],
  ["any other kind"],
  // These put a workload in the path of other writes, which would fail until it is ready.
  [
    "admissionregistration.k8s.io/MutatingWebhookConfiguration",
    "admissionregistration.k8s.io/ValidatingWebhookConfiguration",
    "apiregistration.k8s.io/APIService",
  ],
];

/** A kind, whatever its version. */
export const kindKey = ({ apiVersion, kind }: KindName): string => `${groupOf(apiVersion)}/${kind}`;

/** When objects of a kind are applied. They are deleted in the opposite order. */
export function stageOf(type: KindName): number {
  const stageWith = (name: string): number => STAGES.findIndex((kinds) => kinds.includes(name));
  const stage = stageWith(kindKey(type));
  return stage === -1 ? stageWith("any other kind") : stage;
}

/** Whether other objects live inside this kind's, as in a Namespace or under a CRD. Deleting one deletes them, whoever owns them. */
export const holdsOtherObjects = (type: KindName): boolean => stageOf(type) === 0;

/** Items in groups of equal rank, lowest first. Each group keeps the order given. */
function groupByRank<T>(items: readonly T[], rankOf: (item: T) => number): T[][] {
  const stages = new Map<number, T[]>();
  for (const item of items) {
    const rank = rankOf(item);
    if (stages.get(rank)?.push(item) === undefined) stages.set(rank, [item]);
  }
  return [...stages].sort(([a], [b]) => a - b).map(([, stage]) => stage);
}

/** Items in waves, and each wave in stages, in the order of applying. */
export function inWaves<T extends { readonly ref: Ref; readonly wave: number }>(items: readonly T[]): T[][][] {
  return groupByRank(items, ({ wave }) => wave).map((wave) => groupByRank(wave, ({ ref }) => stageOf(ref)));
}

/** Asks the caller's `waveOf`. */
export function waveOfObject(
  waveOf: ((object: KubeObject) => number | undefined) | undefined,
  ref: Ref,
  object: KubeObject,
): number {
  const wave: unknown = waveOf?.(object) ?? 0;
  if (typeof wave === "number" && Number.isFinite(wave)) return wave;
  const given = typeof wave === "number" ? String(wave) : `a ${typeof wave}`;
  throw new DeploywrightError("Invalid", `${describeRef(ref)}: waveOf must give a finite number, and gave ${given}`, {
    field: "waveOf",
  });
}
