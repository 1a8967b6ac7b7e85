import {
  DeploywrightError,
  hasReason,
  isPodReady,
  type Pod,
  type PodSpec,
  type PodTemplate,
  type StringMap,
} from "@deploywright/model";
import { controlledBy, isTerminating, POD, type Round, type Subject } from "./round.js";

const MAX_PODS = 2000;

export const hasEnded = ({ status }: Pod): boolean => status?.phase === "Succeeded" || status?.phase === "Failed";

export const isActive = (pod: Pod): boolean => !hasEnded(pod) && !isTerminating(pod);

/** Whether a pod has been ready for long enough. */
export function isAvailable(round: Round, pod: Pod, minReadySeconds = 0): boolean {
  if (!isPodReady(pod)) return false;
  const since = pod.status?.conditions?.find(({ type }) => type === "Ready")?.lastTransitionTime;
  return minReadySeconds === 0 || (since !== undefined && round.hasReached(Date.parse(since) + minReadySeconds * 1000));
}

/** What sets one pod apart from its template. */
export type PodIdentity = { name?: string; labels?: StringMap; spec?: Partial<PodSpec> };

/** Creates an owner's pod. If the server refuses it, records that and resolves to the reason. */
export async function createPod(
  round: Round,
  owner: Subject,
  template: PodTemplate,
  identity: PodIdentity = {},
): Promise<string | undefined> {
  const { labels, annotations, finalizers } = template.metadata ?? {};
  const metadata = {
    name: identity.name,
    generateName: `${owner.metadata.name}-`,
    namespace: owner.metadata.namespace,
    labels: { ...labels, ...identity.labels },
    annotations,
    finalizers,
    ownerReferences: [controlledBy(owner)],
  };
  try {
    if (round.count(POD) >= MAX_PODS) {
      throw new DeploywrightError("Forbidden", `the simulation makes at most ${MAX_PODS} pods. Use fewer replicas.`);
    }
    await round.create<Pod>({ ...POD, metadata, spec: { ...template.spec, ...identity.spec } });
    return undefined;
  } catch (error) {
    if (!isRefusal(error)) throw error;
    await round.warn(
      owner,
      `${owner.kind.toLowerCase()}-controller`,
      "FailedCreate",
      `Error creating: ${error.message}`,
    );
    return error.message;
  }
}

/** Whether a write was turned down for what it holds, so that sending it again would not help. */
export function isRefusal(error: unknown): error is DeploywrightError {
  return (
    error instanceof DeploywrightError &&
    error.code < 500 &&
    !hasReason(error, "Conflict", "NotFound", "TooManyRequests")
  );
}

/** Pods in the order in which a scale-down takes them: pending, not ready, cheap to delete, new. */
export function byExpendability(pods: readonly Pod[]): Pod[] {
  const cost = ({ metadata }: Pod): number =>
    Number(metadata.annotations?.["controller.kubernetes.io/pod-deletion-cost"]) || 0;
  const progress = (pod: Pod): number => Number(pod.status?.phase === "Running") + Number(isPodReady(pod));
  return [...pods].sort((a, b) => progress(a) - progress(b) || cost(a) - cost(b) || createdAt(b) - createdAt(a));
}

export const createdAt = ({ metadata }: Subject): number => Date.parse(metadata.creationTimestamp ?? "") || 0;
