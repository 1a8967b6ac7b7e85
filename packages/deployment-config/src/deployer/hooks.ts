import { allContainers, describeTag, type LifecycleHook, type Pod, quote } from "@deploywright/model";
import { notice, type RolloutAction } from "../controller/action.js";
import { deployerPod, hookPod, removePods, stagePodName, worksFor } from "./pods.js";
import { DONE, failed, type Outcome, type Rollout, timeoutAt } from "./rollout.js";

/** The least time between two pods of a hook whose policy is Retry. */
const REPLACE_AFTER_MS = 10_000;

/** Runs a hook, if there is one, under its failure policy. */
export function runHook(rollout: Rollout, hook: LifecycleHook | undefined): Outcome {
  if (!hook) return DONE;
  const outcome = hook.execNewPod ? execNewPod(rollout, hook) : tagImages(rollout, hook);
  if (outcome.state !== "failed") return outcome;
  const reason = `the ${rollout.progress.stage} hook failed: ${outcome.reason}`;
  if (hook.failurePolicy !== "Ignore") return failed(reason);
  return {
    state: "done",
    actions: [notice("Warning", "HookFailed", `${rollout.deployment.metadata.name}: ${reason} (ignored)`)],
  };
}

/** Runs the user's own deployer. */
export function runCustom(rollout: Rollout): Outcome {
  if (rollout.strategy.customParams?.image) return runPod(rollout, () => deployerPod(rollout), false);
  return failed("spec.strategy.customParams.image is required, since there is no default deployer image");
}

function containerNamed({ deployment }: Rollout, name: string | undefined) {
  return allContainers(deployment.spec.template.spec).find((container) => container.name === name);
}

const noContainer = (name = ""): Outcome => failed(`the template has no container named ${quote(name)}`);

function execNewPod(rollout: Rollout, hook: LifecycleHook): Outcome {
  const base = containerNamed(rollout, hook.execNewPod?.containerName);
  if (!base) return noContainer(hook.execNewPod?.containerName);
  return runPod(rollout, () => hookPod(rollout, hook, base), hook.failurePolicy === "Retry");
}

export function currentPod({ pods, deployment, progress }: Rollout): Pod | undefined {
  const name = stagePodName(deployment, progress.stage);
  return pods.find(({ metadata }) => metadata.name === name);
}

/** With `replace`, a pod that is evicted or deleted gets a successor. The kubelet restarts a failed container. */
function runPod(rollout: Rollout, makePod: () => Pod, replace: boolean): Outcome {
  const { deployment, progress, now } = rollout;
  const pod = currentPod(rollout);
  const subject = `pod ${stagePodName(deployment, progress.stage)}`;
  if (!pod) {
    if (progress.podSeenAt === undefined)
      return unlessRefused(rollout, { state: "working", actions: [{ type: "create", object: makePod() }] });
    return replace
      ? { state: "working", progress: { podSeenAt: undefined, movedAt: now } }
      : failed(`${subject} was deleted`);
  }
  if (!worksFor(pod, deployment)) return failed(`an unrelated ${subject} exists`);
  const phase = pod.status?.phase;
  if (phase === "Succeeded") return DONE;
  if (phase === "Failed" && (!replace || pod.status?.reason === "DeadlineExceeded")) return failed(`${subject} failed`);
  if (progress.podSeenAt === undefined) return { state: "working", progress: { podSeenAt: now } };
  if (phase !== "Failed") return { state: "working" };
  const replaceAt = progress.podSeenAt + REPLACE_AFTER_MS;
  return now < replaceAt ? { state: "working", wakeAt: replaceAt } : { state: "working", actions: removePods([pod]) };
}

function tagImages(rollout: Rollout, hook: LifecycleHook): Outcome {
  const home = rollout.deployment.metadata.namespace;
  const actions: RolloutAction[] = [];
  for (const { containerName, to } of hook.tagImages ?? []) {
    const image = containerNamed(rollout, containerName)?.image;
    if (!image) return noContainer(containerName);
    const target = { ...to, namespace: to.namespace || home };
    // The controller's rights are not the config author's, who could otherwise replace any namespace's images.
    if (target.namespace !== home && !rollout.taggableNamespaces.includes(target.namespace ?? "")) {
      return failed(
        `${describeTag(target)} is in another namespace, which the deployer's taggableNamespaces does not list`,
      );
    }
    actions.push({ type: "tagImage", to: target, image });
  }
  return unlessRefused(rollout, { state: "done", actions });
}

/** A write that the server refuses is tried until the timeout, if trying can help. */
function unlessRefused(rollout: Rollout, outcome: Outcome): Outcome {
  const { refusal, deployment, now } = rollout;
  if (!refusal) return outcome;
  if (!refusal.retryable || now >= timeoutAt(rollout)) return failed(refusal.message);
  const warning = notice("Warning", "FailedCreate", `${deployment.metadata.name}: ${refusal.message}`);
  return { state: "working", actions: [warning], wakeAt: timeoutAt(rollout) };
}
