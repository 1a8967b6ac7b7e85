import { type DaemonSet, isPodReady, type Pod, resolveRollingBounds, TEMPLATE_GENERATION } from "@deploywright/model";
import { recordHistory, REVISION_HASH, trimHistory } from "./controller-revisions.js";
import { nodesFor } from "./nodes.js";
import { createPod, hasEnded, isActive, isAvailable } from "./pods.js";
import { isTerminating, POD, type Round, type Subject } from "./round.js";

/** What runs on one node. It has both pods only during a surge. */
type Slot = { nodeName: string; updated: Pod | undefined; outdated: Pod | undefined };

const hashOf = ({ metadata }: Subject): string | undefined => metadata.labels?.[REVISION_HASH];

/** The DaemonSet controller. */
export async function syncDaemonSet(round: Round, set: DaemonSet): Promise<void> {
  if (isTerminating(set)) return;
  const history = await recordHistory(round, set, REVISION_HASH);
  const hash = hashOf(history.at(-1)!) ?? "";
  const pods = await round.claim<Pod>(set, POD);
  const slots = (await nodesFor(round, set.spec.template.spec)).map((nodeName): Slot => {
    const here = pods.filter((pod) => pod.spec.nodeName === nodeName && isActive(pod));
    return {
      nodeName,
      updated: here.find((pod) => hashOf(pod) === hash),
      outdated: here.find((pod) => hashOf(pod) !== hash),
    };
  });
  const placed = new Set(slots.flatMap(({ updated, outdated }) => [updated, outdated]));
  for (const pod of pods) if (hasEnded(pod) || !placed.has(pod)) await round.delete(pod);
  await movePods(round, set, slots, hash);

  const oldest = slots.flatMap(({ updated, outdated }) => outdated ?? updated ?? []);
  const numberAvailable = oldest.filter((pod) => isAvailable(round, pod, set.spec.minReadySeconds)).length;
  await round.setStatus(set, {
    ...set.status,
    observedGeneration: set.metadata.generation,
    desiredNumberScheduled: slots.length,
    currentNumberScheduled: oldest.length,
    updatedNumberScheduled: oldest.filter((pod) => hashOf(pod) === hash).length,
    numberMisscheduled: 0,
    numberReady: oldest.filter(isPodReady).length,
    numberAvailable,
    numberUnavailable: slots.length - numberAvailable,
  });
  const inUse = new Set([hash, ...pods.map(hashOf)]);
  await trimHistory(
    round,
    set,
    history.filter((entry) => !inUse.has(hashOf(entry))),
  );
}

async function movePods(round: Round, set: DaemonSet, slots: readonly Slot[], hash: string): Promise<void> {
  const { template, updateStrategy = {}, minReadySeconds } = set.spec;
  const labels = {
    [REVISION_HASH]: hash,
    "pod-template-generation": set.metadata.annotations?.[TEMPLATE_GENERATION] ?? "1",
  };
  const start = ({ nodeName }: Slot): Promise<unknown> =>
    createPod(round, set, template, { labels, spec: { nodeName } });
  const isUp = (pod: Pod | undefined): boolean => pod !== undefined && isAvailable(round, pod, minReadySeconds);
  for (const slot of slots) if (!slot.updated && !slot.outdated) await start(slot);
  if (updateStrategy.type === "OnDelete") return;

  // Unlike a Deployment's, both of a DaemonSet's bounds round up.
  const { maxSurge, maxUnavailable } = updateStrategy.rollingUpdate ?? {};
  const [surge = 0, unavailable = 0] = [maxSurge, maxUnavailable].map(
    (bound) => resolveRollingBounds({ maxSurge: bound }, slots.length).surge,
  );
  const isBusy = ({ updated, outdated }: Slot): boolean =>
    surge > 0 ? Boolean(updated && outdated) : !isUp(outdated ?? updated);
  let allowed = (surge || unavailable || 1) - slots.filter(isBusy).length;
  for (const slot of slots) {
    const { updated, outdated } = slot;
    if (!outdated) continue;
    if (!isUp(outdated) || isUp(updated)) await round.delete(outdated);
    else if (!updated && allowed-- > 0) await (surge > 0 ? start(slot) : round.delete(outdated));
  }
}
