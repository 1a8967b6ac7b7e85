import {
  type Deployment,
  deploymentRevision,
  equal,
  type PodTemplate,
  type ReplicaSet,
  resolveRollingBounds,
  REVISION_ANNOTATION,
  type StringMap,
} from "@deploywright/model";
import { createdAt } from "../pods.js";
import { controlledBy, REPLICA_SET } from "../round.js";
import { templateHash } from "../template-hash.js";

const HASH = "pod-template-hash";
const HISTORY = "deployment.kubernetes.io/revision-history";
export const DESIRED_REPLICAS = "deployment.kubernetes.io/desired-replicas";
export const MAX_REPLICAS = "deployment.kubernetes.io/max-replicas";
const NOT_INHERITED = [
  "kubectl.kubernetes.io/last-applied-configuration",
  REVISION_ANNOTATION,
  HISTORY,
  DESIRED_REPLICAS,
  MAX_REPLICAS,
];

export const sizeOf = ({ spec }: Deployment | ReplicaSet): number => spec.replicas ?? 1;
export const availableOf = ({ status }: ReplicaSet): number => status?.availableReplicas ?? 0;
export const revisionOf = (set: ReplicaSet): number => deploymentRevision(set) ?? 0;

export function sum(sets: readonly ReplicaSet[], count: (set: ReplicaSet) => number | undefined): number {
  return sets.reduce((total, set) => total + (count(set) ?? 0), 0);
}

/** A test's clock often stands still, so the revision settles ties. */
export const oldestFirst = (a: ReplicaSet, b: ReplicaSet): number =>
  createdAt(a) - createdAt(b) || revisionOf(a) - revisionOf(b);

export function boundsOf(deployment: Deployment): { surge: number; unavailable: number } {
  const { type, rollingUpdate = {} } = deployment.spec.strategy ?? {};
  if (type === "Recreate") return { surge: 0, unavailable: 0 };
  const { surge, unavailable } = resolveRollingBounds(rollingUpdate, sizeOf(deployment));
  return { surge, unavailable: Math.min(unavailable, sizeOf(deployment)) };
}

export function hasTemplateOf(deployment: Deployment, set: ReplicaSet): boolean {
  return equal(withHash(deployment.spec.template, ""), withHash(set.spec.template, ""));
}

function withHash(template: PodTemplate, hash: string): PodTemplate {
  return { ...template, metadata: { ...template.metadata, labels: { ...template.metadata?.labels, [HASH]: hash } } };
}

/** The ReplicaSet for a Deployment's template, before it has a size or a revision. */
export function newReplicaSet(deployment: Deployment): ReplicaSet {
  const { metadata, spec, status } = deployment;
  const hash = templateHash(spec.template, status?.collisionCount);
  const template = withHash(spec.template, hash);
  return {
    ...REPLICA_SET,
    metadata: {
      name: `${metadata.name.slice(0, 252 - hash.length)}-${hash}`,
      namespace: metadata.namespace,
      labels: template.metadata?.labels,
      ownerReferences: [controlledBy(deployment)],
    },
    spec: {
      replicas: 0,
      selector: { ...spec.selector, matchLabels: { ...spec.selector.matchLabels, [HASH]: hash } },
      template,
    },
  };
}

/** A ReplicaSet as the newest of its Deployment: with its annotations, and a revision above the others'. */
export function asNewest(set: ReplicaSet, deployment: Deployment, others: readonly ReplicaSet[]): ReplicaSet {
  const inherited = Object.entries(deployment.metadata.annotations ?? {}).filter(
    ([key]) => !NOT_INHERITED.includes(key),
  );
  const annotations: StringMap = { ...set.metadata.annotations, ...Object.fromEntries(inherited) };
  const revision = Math.max(0, ...others.map(revisionOf)) + 1;
  if (revisionOf(set) < revision) {
    if (revisionOf(set) > 0) annotations[HISTORY] = [annotations[HISTORY], revisionOf(set)].filter(Boolean).join(",");
    annotations[REVISION_ANNOTATION] = String(revision);
  }
  const { minReadySeconds: _, ...spec } = set.spec;
  const { minReadySeconds } = deployment.spec;
  return {
    ...set,
    metadata: { ...set.metadata, annotations },
    spec: minReadySeconds ? { ...spec, minReadySeconds } : spec,
  };
}

/** A ReplicaSet at another size, with a note of the Deployment's size, by which a later scaling is recognised. */
export function resized(set: ReplicaSet, replicas: number, deployment: Deployment): ReplicaSet {
  const annotations = {
    ...set.metadata.annotations,
    [DESIRED_REPLICAS]: String(sizeOf(deployment)),
    [MAX_REPLICAS]: String(sizeOf(deployment) + boundsOf(deployment).surge),
  };
  return { ...set, metadata: { ...set.metadata, annotations }, spec: { ...set.spec, replicas } };
}
