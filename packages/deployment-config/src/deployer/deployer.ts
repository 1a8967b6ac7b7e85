import {
  annotationOf,
  attempt,
  canTransitionPhase,
  countAnnotation,
  DEPLOYMENT_ANNOTATIONS as ANNOTATIONS,
  DEPLOYMENT_LABELS as LABELS,
  type DeploymentConfig,
  deploymentPhase,
  type DeploymentStrategy,
  equal,
  isDeploymentCancelled,
  isDeploymentFinished,
  isLeft,
  type LifecycleHook,
  type Pod,
  type ReplicationController,
  type Result,
  unwrap,
} from "@deploywright/model";
import { notice, type Refusal, type RolloutAction, type RolloutPlan, update } from "../controller/action.js";
import { activeOf, annotated, historyOf, scale, withReplicas } from "../controller/history.js";
import type { ObservedConfig } from "../controller/trigger.js";
import { decodeDeploymentConfig } from "../decode.js";
import { validateDeploymentConfig } from "../read.js";
import { currentPod, runCustom, runHook } from "./hooks.js";
import { hasEnded, removePods, stagePodName, worksFor } from "./pods.js";
import { isLaterStage, type Progress, progressOf, type Stage, withProgress } from "./progress.js";
import { scaleAndAwait, stopOld } from "./recreate.js";
import { roll, trimLeftovers } from "./rolling.js";
import { deadlineAt, DONE, failed, type Outcome, type Rollout, waitFor } from "./rollout.js";

/** What the deployer looks at. */
export type ObservedRollout = ObservedConfig & {
  /** At least the pods of the config's namespace that {@link podsToObserve} asks for. */
  pods: readonly Pod[];
  /** Why the server refused to create a pod or tag an image, if it just has. */
  refusal?: Refusal | undefined;
  /** The namespaces, besides its own, into which a `tagImages` hook may write. */
  taggableNamespaces?: readonly string[] | undefined;
};

/** The pods that the deployer's next decision depends on, by label selector and by name. */
export function podsToObserve({ config, deployments }: ObservedConfig): { labelSelectors: string[]; names: string[] } {
  const history = historyOf(config, deployments).filter((deployment) => deploymentPhase(deployment) !== "Complete");
  const running = history.filter((deployment) => !isDeploymentFinished(deployment));
  const isStopping = running.some((deployment) => progressOf(deployment)?.stage === "stopOld");
  return {
    labelSelectors: [
      ...(history.length > 0 ? [LABELS.deployerPodFor] : []),
      ...(isStopping ? [`${LABELS.podConfig}=${config.metadata.name}`] : []),
    ],
    names: running.flatMap((deployment) => stagePodName(deployment) ?? []),
  };
}

/**
 * The deployer's decision: the next step of a config's newest rollout, and the end of any that was cancelled.
 * Settings come from the config that the deployment holds, and all progress is kept on the deployment.
 */
export function planDeployer(observed: ObservedRollout, now: Date | number): RolloutPlan {
  const history = historyOf(observed.config, observed.deployments).filter(
    ({ metadata }) => !metadata.deletionTimestamp,
  );
  const pods = observed.pods.filter(({ metadata }) => metadata.namespace === observed.config.metadata.namespace);
  const endings = history.flatMap((deployment) => windUp(deployment, pods));
  const [newest, ...others] = history;
  if (endings.length > 0 || !newest || isDeploymentFinished(newest)) return { actions: endings };
  // That annotation hands the rollout to someone else's deployer.
  if (annotationOf(newest, ANNOTATIONS.ignoreDeployerPod) !== undefined) return { actions: [] };

  const config = settingsOf(newest);
  if (isLeft(config)) return fail(newest, undefined, config.left.message);
  const { strategy = {}, replicas = 0 } = config.right.spec;
  const started: Progress = { stage: "start", startedAt: Number(now), movedAt: Number(now) };
  const stored = progressOf(newest);
  return advance({
    deployment: newest,
    config: config.right,
    strategy,
    desired: countAnnotation(newest, ANNOTATIONS.desiredReplicas) ?? replicas,
    others,
    old: activeOf(others),
    pods,
    // A retry makes a deployment New again, whatever its last deployer left on it.
    progress: stored && (deploymentPhase(newest) !== "New" || stored.stage === "start") ? stored : started,
    timeoutSeconds: paramsOf(strategy)?.timeoutSeconds ?? 600,
    refusal: observed.refusal,
    taggableNamespaces: observed.taggableNamespaces ?? [],
    now: Number(now),
  });
}

function settingsOf(deployment: ReplicationController): Result<DeploymentConfig> {
  return attempt(() => unwrap(validateDeploymentConfig(unwrap(decodeDeploymentConfig(deployment)))));
}

const paramsOf = ({ type, rollingParams, recreateParams }: DeploymentStrategy) =>
  type === "Recreate" ? recreateParams : (rollingParams ?? recreateParams);

/** Ends a cancelled rollout, and stops what a failed one left running. A hook that failed stays, for its logs. */
function windUp(deployment: ReplicationController, pods: readonly Pod[]): RolloutAction[] {
  const own = pods.filter((pod) => worksFor(pod, deployment));
  const isCancelled = isDeploymentCancelled(deployment);
  if (deploymentPhase(deployment) === "Failed") return removePods(own.filter((pod) => isCancelled || !hasEnded(pod)));
  if (!isCancelled || isDeploymentFinished(deployment)) return [];
  const settings = settingsOf(deployment);
  return [
    ...removePods(own),
    update(finished(deployment, isLeft(settings) ? undefined : settings.right, { [ANNOTATIONS.phase]: "Failed" })),
    notice("Normal", "RolloutCancelled", `The rollout of ${deployment.metadata.name} was cancelled`),
  ];
}

function stagesOf({ config, strategy, old }: Rollout): Stage[] {
  const { image, command } = strategy.customParams ?? {};
  if (strategy.type === "Custom" || image || command) return ["start", "custom"];
  // A test config has no old pods to hold a broken version back, so it waits as a first version does.
  const stages: Stage[] =
    strategy.type === "Recreate"
      ? ["start", "pre", "stopOld", "mid", ...(old ? (["first", "rest"] as const) : (["await"] as const)), "post"]
      : ["start", "pre", "roll", ...(old && !config.spec.test ? [] : (["await"] as const)), "post"];
  return stages.filter((stage) => !["pre", "mid", "post"].includes(stage) || hookAt(strategy, stage));
}

function hookAt(strategy: DeploymentStrategy, stage: Stage): LifecycleHook | undefined {
  const hooks: Partial<Record<Stage, LifecycleHook>> | undefined = paramsOf(strategy);
  return hooks?.[stage];
}

function runStage(rollout: Rollout): Outcome {
  const { progress, desired, strategy } = rollout;
  switch (progress.stage) {
    case "start":
      return clearEarlierAttempt(rollout);
    case "pre":
    case "mid":
    case "post":
      return runHook(rollout, hookAt(strategy, progress.stage));
    case "roll":
      return roll(rollout);
    case "stopOld":
      return stopOld(rollout);
    case "first":
      return scaleAndAwait(rollout, Math.min(1, desired));
    case "rest":
      return { state: "done", replicas: desired };
    case "await":
      return scaleAndAwait(rollout, desired);
    case "custom":
      return runCustom(rollout);
  }
}

/** A New deployment's pods are those of an earlier attempt, and their results are not this one's. */
function clearEarlierAttempt(rollout: Rollout): Outcome {
  const { deployment, pods } = rollout;
  const stale = deploymentPhase(deployment) === "New" ? pods.filter((pod) => worksFor(pod, deployment)) : [];
  if (stale.length === 0) return DONE;
  const outcome = waitFor(rollout, "the pods of an earlier attempt to go");
  return outcome.state === "working" ? { ...outcome, actions: removePods(stale) } : outcome;
}

function advance(rollout: Rollout): RolloutPlan {
  const { deployment, config, strategy, progress, now } = rollout;
  const stages = stagesOf(rollout);
  const leftovers = stages.includes("custom") ? [] : clearLeftovers(rollout);
  if (leftovers.length > 0) return { actions: leftovers };

  let outcome = runStage(rollout);
  if (outcome.state === "working" && now >= deadlineAt(rollout)) {
    outcome = failed(`it ran past its activeDeadlineSeconds of ${strategy.activeDeadlineSeconds}`);
  }
  if (outcome.state === "failed") return fail(deployment, config, outcome.reason);

  const { actions = [], replicas } = outcome;
  const scaled = replicas === undefined ? deployment : withReplicas(deployment, replicas);
  if (outcome.state === "working") {
    const next = following(rollout, withProgress(scaled, { ...progress, ...outcome.progress }));
    const isSame = replicas === undefined && equal(next.metadata.annotations, deployment.metadata.annotations);
    const wakeAt = Math.min(outcome.wakeAt ?? Infinity, deadlineAt(rollout));
    return isSame ? { actions, requeueAfterMs: wakeAt - now } : { actions: [...actions, update(next)] };
  }
  const stage = stages.find((candidate) => isLaterStage(candidate, progress.stage));
  if (stage === undefined) return { actions: [...actions, ...complete({ ...rollout, deployment: scaled })] };
  const entered = withProgress(scaled, { stage, startedAt: progress.startedAt, movedAt: now });
  const marks =
    stage === "custom"
      ? { [ANNOTATIONS.phase]: "Pending", [ANNOTATIONS.deployerPodName]: stagePodName(entered) }
      : { [ANNOTATIONS.phase]: "Running" };
  return { actions: [...actions, update(annotated(entered, marks))] };
}

function clearLeftovers(rollout: Rollout): RolloutAction[] {
  const { strategy, others, old } = rollout;
  return strategy.type === "Rolling"
    ? trimLeftovers(rollout)
    : others.flatMap((other) => (other === old ? [] : scale(other, 0)));
}

/** A Custom rollout is Pending until its pod runs. */
function following(rollout: Rollout, deployment: ReplicationController): ReplicationController {
  const isRunning = rollout.progress.stage === "custom" && currentPod(rollout)?.status?.phase === "Running";
  const moves = isRunning && canTransitionPhase(deploymentPhase(deployment), "Running");
  return moves ? annotated(deployment, { [ANNOTATIONS.phase]: "Running" }) : deployment;
}

function finished(
  deployment: ReplicationController,
  config: DeploymentConfig | undefined,
  marks: Record<string, string | undefined>,
) {
  const ended = annotated(withProgress(deployment, undefined), marks);
  return config?.spec.test ? withReplicas(ended, 0) : ended;
}

function complete({ deployment, config, desired }: Rollout): RolloutAction[] {
  const marks = {
    [ANNOTATIONS.phase]: "Complete",
    [ANNOTATIONS.replicas]: String(desired),
    [ANNOTATIONS.desiredReplicas]: undefined,
  };
  return [
    update(finished(deployment, config, marks)),
    notice("Normal", "RolloutComplete", `${deployment.metadata.name} rolled out`),
  ];
}

function fail(deployment: ReplicationController, config: DeploymentConfig | undefined, reason: string): RolloutPlan {
  const marks = { [ANNOTATIONS.phase]: "Failed", [ANNOTATIONS.statusReason]: reason };
  return {
    actions: [
      update(finished(deployment, config, marks)),
      notice("Warning", "RolloutFailed", `${deployment.metadata.name}: ${reason}`),
    ],
  };
}
