import {
  controllerOf,
  type Deployment,
  equal,
  type Pod,
  type ReplicaSet,
  REVISION_ANNOTATION,
} from "@deploywright/model";
import { hasEnded, isRefusal } from "../pods.js";
import { isTerminating, POD, REPLICA_SET, type Round } from "../round.js";
import { asNewest, hasTemplateOf, newReplicaSet, oldestFirst, resized, revisionOf, sizeOf } from "./replica-sets.js";
import { allowedSize, rollingStep, scalingStep, type Sizes, wasScaled } from "./sizes.js";
import {
  CREATE_ERROR,
  isComplete,
  withCounts,
  withCreateError,
  withNewest,
  withPause,
  withProgress,
  withReplicaFailure,
} from "./status.js";

/** The Deployment controller. */
export async function syncDeployment(round: Round, deployment: Deployment): Promise<void> {
  const { now } = round;
  const sets = (await round.claim<ReplicaSet>(deployment, REPLICA_SET)).sort(oldestFirst);
  let newest = sets.find((set) => hasTemplateOf(deployment, set));
  let old = sets.filter((set) => set !== newest);
  let status = withPause(deployment, now);
  const isRollingOut = !isTerminating(deployment) && !deployment.spec.paused && !wasScaled(deployment, sets);
  const isRecreate = deployment.spec.strategy?.type === "Recreate";
  const awaitsOldPods = isRollingOut && isRecreate && (await haveLivePods(round, old));

  if (newest) {
    newest = await updateIfChanged(round, newest, asNewest(newest, deployment, old));
    status = withNewest(deployment, status, newest, false, now);
  } else if (isRollingOut && !awaitsOldPods) {
    newest = await createNewest(round, deployment, old);
    if (!newest) return;
    status = withNewest(deployment, status, newest, true, now);
  }

  let sizes: Sizes = new Map();
  if (awaitsOldPods) sizes = new Map(old.filter((set) => sizeOf(set) > 0).map((set) => [set, 0]));
  else if (isRollingOut) sizes = rollingStep(deployment, newest!, old);
  else if (!isTerminating(deployment)) sizes = scalingStep(deployment, newest, old);
  for (const [set, size] of sizes) {
    const written = await updateIfChanged(round, set, resized(set, size, deployment));
    if (set === newest) newest = written;
    else old = old.map((other) => (other === set ? written : other));
  }

  const all = newest ? [newest, ...old] : old;
  status = withCounts(deployment, status, newest, all, now);
  if (isRollingOut) status = withReplicaFailure(withProgress(round, deployment, status, newest), all, now);
  if (deployment.spec.paused || (isRollingOut && isComplete(deployment, status)))
    await trimHistory(round, deployment, old);

  const { metadata } = deployment;
  const revision = newest?.metadata.annotations?.[REVISION_ANNOTATION];
  if (revision === undefined || revision === metadata.annotations?.[REVISION_ANNOTATION]) {
    await round.setStatus(deployment, status);
  } else {
    // Through the status subresource, an annotation starts no new generation.
    const annotations = { ...metadata.annotations, [REVISION_ANNOTATION]: revision };
    await round.updateStatus({ ...deployment, metadata: { ...metadata, annotations }, status });
  }
}

async function updateIfChanged(round: Round, set: ReplicaSet, next: ReplicaSet): Promise<ReplicaSet> {
  return equal(set, next) ? set : round.update(next);
}

/** Resolves to undefined if it is refused. A name that is taken is counted, which gives the next turn another hash. */
async function createNewest(
  round: Round,
  deployment: Deployment,
  old: readonly ReplicaSet[],
): Promise<ReplicaSet | undefined> {
  const empty = asNewest(newReplicaSet(deployment), deployment, old);
  try {
    return await round.create<ReplicaSet>(resized(empty, allowedSize(deployment, empty, old), deployment));
  } catch (error) {
    if (!isRefusal(error)) throw error;
    const { status = {} } = deployment;
    if (error.reason === "AlreadyExists") {
      await round.setStatus(deployment, { ...status, collisionCount: (status.collisionCount ?? 0) + 1 });
    } else {
      const message = `Failed to create new replica set "${empty.metadata.name}": ${error.message}`;
      await round.warn(deployment, "deployment-controller", CREATE_ERROR, message);
      await round.setStatus(deployment, withCreateError(status, message, round.now));
    }
    return undefined;
  }
}

async function haveLivePods(round: Round, sets: readonly ReplicaSet[]): Promise<boolean> {
  if (sets.some((set) => sizeOf(set) > 0 || set.status?.replicas)) return true;
  const uids = new Set(sets.map(({ metadata }) => metadata.uid));
  return (await round.all<Pod>(POD)).some((pod) => uids.has(controllerOf(pod)?.uid) && !hasEnded(pod));
}

async function trimHistory(round: Round, { spec }: Deployment, old: readonly ReplicaSet[]): Promise<void> {
  const kept = old.filter((set) => !isTerminating(set)).sort((a, b) => revisionOf(a) - revisionOf(b));
  for (const set of kept.slice(0, Math.max(0, kept.length - (spec.revisionHistoryLimit ?? 10)))) {
    if (sizeOf(set) === 0 && !set.status?.replicas) await round.delete(set);
  }
}
