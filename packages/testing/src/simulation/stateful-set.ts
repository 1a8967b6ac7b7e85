import { getIn, isPodReady, type KubeObject, type Pod, type StatefulSet } from "@deploywright/model";
import {
  type ControllerRevision,
  recordHistory,
  REVISION_HASH,
  templateIn,
  trimHistory,
} from "./controller-revisions.js";
import { createPod, hasEnded, isAvailable } from "./pods.js";
import { controlledBy, isTerminating, POD, type Round } from "./round.js";

const CLAIM = { apiVersion: "v1", kind: "PersistentVolumeClaim" };

type Revisions = { current: ControllerRevision; update: ControllerRevision };

const revisionOf = ({ metadata }: Pod): string | undefined => metadata.labels?.[REVISION_HASH];
const ordinalOf = ({ metadata: { name } }: Pod): number => Number(name.slice(name.lastIndexOf("-") + 1));
const deletesClaims = ({ spec }: StatefulSet, when: string): boolean =>
  getIn(spec, ["persistentVolumeClaimRetentionPolicy", when]) === "Delete";

/** The StatefulSet controller. */
export async function syncStatefulSet(round: Round, set: StatefulSet): Promise<void> {
  if (isTerminating(set)) return;
  const { replicas = 1, minReadySeconds } = set.spec;
  const history = await recordHistory(round, set, "controller.kubernetes.io/hash");
  const update = history.at(-1)!;
  let current = history.find(({ metadata }) => metadata.name === set.status?.currentRevision) ?? update;
  await movePods(round, set, await podsOf(round, set), { current, update });

  const pods = await podsOf(round, set);
  const countAt = ({ metadata }: ControllerRevision): number =>
    pods.filter((pod) => !isTerminating(pod) && revisionOf(pod) === metadata.name).length;
  const readyReplicas = pods.filter(isPodReady).length;
  const isUpdated = [pods.length, readyReplicas, countAt(update)].every((count) => count === replicas);
  if (isUpdated && set.spec.updateStrategy?.type !== "OnDelete") current = update;
  const status = {
    collisionCount: 0,
    ...set.status,
    observedGeneration: set.metadata.generation,
    replicas: pods.length,
    readyReplicas,
    availableReplicas: pods.filter((pod) => isAvailable(round, pod, minReadySeconds)).length,
    currentReplicas: countAt(current),
    updatedReplicas: countAt(update),
    currentRevision: current.metadata.name,
    updateRevision: update.metadata.name,
  };
  await round.setStatus(set, status);
  await trimHistory(
    round,
    set,
    history.filter((entry) => entry !== current && entry !== update && countAt(entry) === 0),
  );
}

/** Highest ordinal first. */
async function podsOf(round: Round, set: StatefulSet): Promise<Pod[]> {
  const isMember = (pod: Pod): boolean => pod.metadata.name === `${set.metadata.name}-${ordinalOf(pod)}`;
  return (await round.claim<Pod>(set, POD)).filter(isMember).sort((a, b) => ordinalOf(b) - ordinalOf(a));
}

/** Fills the gaps, removes the surplus, then replaces one outdated pod. In order, each step waits for the one before. */
async function movePods(
  round: Round,
  set: StatefulSet,
  pods: readonly Pod[],
  { current, update }: Revisions,
): Promise<void> {
  const { replicas = 1, ordinals, podManagementPolicy, updateStrategy, minReadySeconds } = set.spec;
  const inOrder = podManagementPolicy !== "Parallel";
  const start = ordinals?.start ?? 0;
  const firstUpdated = start + (updateStrategy?.rollingUpdate?.partition ?? 0);
  const byOrdinal = new Map(pods.map((pod) => [ordinalOf(pod), pod]));
  const isHealthy = (pod: Pod | undefined): boolean =>
    pod !== undefined && !isTerminating(pod) && isAvailable(round, pod, minReadySeconds);

  for (let ordinal = start; ordinal < start + replicas; ordinal++) {
    const pod = byOrdinal.get(ordinal);
    const refusal = !pod && (await createMember(round, set, ordinal, ordinal < firstUpdated ? current : update));
    if (pod && hasEnded(pod)) await round.delete(pod);
    if (refusal || (inOrder && !isHealthy(pod))) return;
  }
  for (const pod of pods.filter((pod) => ordinalOf(pod) < start || ordinalOf(pod) >= start + replicas)) {
    await round.delete(pod);
    if (deletesClaims(set, "whenScaled")) {
      for (const claim of await storedClaims(round, set, pod.metadata.name)) await round.delete(claim);
    }
    if (inOrder) return;
  }
  if (updateStrategy?.type === "OnDelete") return;
  for (let ordinal = start + replicas - 1; ordinal >= firstUpdated; ordinal--) {
    const pod = byOrdinal.get(ordinal);
    if (pod && revisionOf(pod) !== update.metadata.name) return round.delete(pod);
    if (!isHealthy(pod)) return;
  }
}

/** Creates a pod and its claims. If the pod is refused, resolves to the reason. */
async function createMember(
  round: Round,
  set: StatefulSet,
  ordinal: number,
  revision: ControllerRevision,
): Promise<string | undefined> {
  const { selector, serviceName, volumeClaimTemplates = [] } = set.spec;
  const name = `${set.metadata.name}-${ordinal}`;
  const stored = await storedClaims(round, set, name);
  const claimed = [];
  for (const { metadata = {}, spec } of volumeClaimTemplates) {
    const claimName = `${metadata.name}-${name}`;
    claimed.push({ name: metadata.name ?? "", persistentVolumeClaim: { claimName } });
    if (stored.some((claim) => claim.metadata.name === claimName)) continue;
    const labels = { ...metadata.labels, ...selector.matchLabels };
    const ownerReferences = deletesClaims(set, "whenDeleted") ? [controlledBy(set)] : undefined;
    const { namespace } = set.metadata;
    await round.create<KubeObject>({
      ...CLAIM,
      metadata: { ...metadata, name: claimName, namespace, labels, ownerReferences },
      spec,
    });
  }

  const template = templateIn(revision);
  const others = (template.spec.volumes ?? []).filter(
    (volume) => !volumeClaimTemplates.some(({ metadata }) => metadata?.name === volume.name),
  );
  const labels = {
    [REVISION_HASH]: revision.metadata.name,
    "statefulset.kubernetes.io/pod-name": name,
    "apps.kubernetes.io/pod-index": String(ordinal),
  };
  return createPod(round, set, template, {
    name,
    labels,
    spec: { hostname: name, subdomain: serviceName, volumes: [...claimed, ...others] },
  });
}

async function storedClaims(round: Round, set: StatefulSet, podName: string): Promise<KubeObject[]> {
  const names = (set.spec.volumeClaimTemplates ?? []).map(({ metadata }) => `${metadata?.name}-${podName}`);
  if (names.length === 0) return [];
  const claims = await round.all<KubeObject>(CLAIM);
  return claims.filter(
    ({ metadata }) => metadata.namespace === set.metadata.namespace && names.includes(metadata.name),
  );
}
