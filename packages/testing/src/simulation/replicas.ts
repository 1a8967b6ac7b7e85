import { withCondition } from "@deploywright/core";
import { isPodReady, matchesLabels, type Pod, type ReplicaSet, type ReplicationController } from "@deploywright/model";
import { byExpendability, createPod, isActive, isAvailable } from "./pods.js";
import { isTerminating, POD, type Round } from "./round.js";

// The real controller's limit for one turn.
const BURST = 500;

/** The ReplicaSet and ReplicationController controllers. As theirs does, the status tells what the turn began with. */
export async function syncReplicas(round: Round, owner: ReplicaSet | ReplicationController): Promise<void> {
  const { replicas = 1, template, minReadySeconds } = owner.spec;
  const pods = (await round.claim<Pod>(owner, POD)).filter(isActive);
  let refusal: string | undefined;
  if (!isTerminating(owner)) {
    const target = Math.min(replicas, pods.length + BURST);
    for (let count = pods.length; count < target && refusal === undefined; count++) {
      refusal = await createPod(round, owner, template);
    }
    for (const pod of byExpendability(pods).slice(0, Math.max(0, pods.length - replicas))) await round.delete(pod);
  }

  const { conditions = [] } = owner.status ?? {};
  const others = conditions.filter(({ type }) => type !== "ReplicaFailure");
  const failure = { type: "ReplicaFailure", status: true, reason: "FailedCreate", message: refusal };
  const isKnown = others.length < conditions.length;
  await round.setStatus(owner, {
    observedGeneration: owner.metadata.generation,
    replicas: pods.length,
    fullyLabeledReplicas: pods.filter((pod) => matchesLabels(template.metadata?.labels ?? {}, pod.metadata.labels))
      .length,
    readyReplicas: pods.filter(isPodReady).length,
    availableReplicas: pods.filter((pod) => isAvailable(round, pod, minReadySeconds)).length,
    conditions: refusal === undefined ? others : isKnown ? conditions : withCondition(others, failure, round.now),
  });
}
