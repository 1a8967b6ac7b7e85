import {
  annotationOf,
  controllerOf,
  controllerReferenceTo,
  DEPLOYMENT_CONFIG,
  DEPLOYMENT_LABELS,
  type DeploymentConfig,
  type DeploymentConfigStatus,
  deploymentNameFor,
  deploymentPhase,
  equal,
  isDeploymentCancelled,
  isDeploymentFinished,
  isLeft,
  isObject,
  latestVersionOf,
  type ReplicationController,
  toWire,
} from "@deploywright/model";
import { withoutApplyRecords } from "../apply-records.js";
import { decodeDeploymentConfig } from "../decode.js";
import { deploymentOf, withoutUnknownOwners } from "../make-deployment.js";
import { hasOverriddenImage } from "../versions/new-version.js";
import { validateDeploymentConfig } from "../read.js";
import { notice, type Refusal, remove, type RolloutAction, type RolloutPlan, update } from "./action.js";
import {
  activeOf,
  cancelled,
  copyDeployment,
  hasConfigLabel,
  historyOf,
  isControlledByConfig,
  latestOf,
  PROGRESS_ANNOTATION,
  replicasOf,
  scale,
  versionOf,
} from "./history.js";
import {
  availability,
  conditionIn,
  countsOf,
  created,
  imageWait,
  progression,
  type Verdict,
  withVerdicts,
} from "./status.js";
import { dueCauses, type ObservedConfig } from "./trigger.js";

/** What the config controller looks at. */
export type ObservedVersions = ObservedConfig & {
  /** Why the server refused to create the latest deployment, if it just has. */
  refusal?: Refusal | undefined;
};

/** A valid config with its defaults, and its own deployments, newest first. */
type Versions = {
  config: DeploymentConfig;
  history: ReplicationController[];
  latest: ReplicationController | undefined;
};

/** `observed`: the spec has been acted on, so that the status may be read as its outcome. */
type NextStep = { actions: RolloutAction[]; observed: boolean; progressing?: Verdict };

/**
 * The config controller's decision: claims deployments, cancels superseded rollouts, creates the latest deployment,
 * scales the active one, prunes history and reports. Give it all the ReplicationControllers of the config's namespace,
 * or it cannot release one that has lost its label.
 */
export function planDeploymentConfig(observed: ObservedVersions, now: Date | number): RolloutPlan {
  const stored = toWire(observed.config);
  const history = historyOf(stored, observed.deployments);
  const checked = validateDeploymentConfig(stored);
  if (isLeft(checked)) return { actions: reportInvalid(stored, history, checked.left.message, Number(now)) };

  const config = checked.right;
  const claims = config.metadata.deletionTimestamp ? [] : claim(config, observed.deployments);
  if (claims.length > 0) return { actions: claims };

  const version = latestVersionOf(config);
  const isHeld = config.spec.paused || config.metadata.deletionTimestamp;
  if (!isHeld && version > 0 && history.some((deployment) => versionOf(deployment) > version)) {
    return { actions: writeStatus(stored, { ...stored.status, latestVersion: version + 1 }) };
  }
  const versions = { config, history, latest: latestOf(config, history) };
  const step = nextStep(versions, observed);
  return { actions: [...step.actions, ...report(stored, versions, step, Number(now))] };
}

function claim(config: DeploymentConfig, candidates: readonly ReplicationController[]): RolloutAction[] {
  if (!config.metadata.uid) return [];
  return candidates.flatMap((candidate): RolloutAction[] => {
    const labelled = hasConfigLabel(candidate, config);
    const isOrphan = labelled && !controllerOf(candidate) && !candidate.metadata.deletionTimestamp;
    if (!isOrphan && (labelled || !isControlledByConfig(candidate, config))) return [];
    const object = copyDeployment(candidate);
    const others = (object.metadata.ownerReferences ?? []).filter(({ uid }) => uid !== config.metadata.uid);
    object.metadata.ownerReferences = isOrphan ? [...others, controllerReferenceTo(config)] : others;
    return [{ type: isOrphan ? "adopt" : "update", object }];
  });
}

function nextStep(versions: Versions, { deployments, refusal }: ObservedVersions): NextStep {
  const { config, history, latest } = versions;
  if (config.metadata.deletionTimestamp) return { actions: [], observed: true };
  if (config.spec.paused) return { actions: prune(versions), observed: true };

  const causes = dueCauses(config, latest);
  // Reporting this spec as observed beside the last rollout's success would end a wait before its rollout began.
  const observed = isLeft(causes) || (causes.right.length === 0 && !hasOverriddenImage(config));
  if (latestVersionOf(config) === 0) return { actions: [], observed };

  const superseded = history.filter((deployment) => deployment !== latest && !isDeploymentFinished(deployment));
  if (superseded.length > 0) return { actions: superseded.flatMap(cancelSuperseded), observed: false };
  if (config.spec.template.spec.containers.some(({ image }) => !image?.trim())) return { actions: [], observed: false };
  if (!latest) return createLatest(versions, deployments, refusal);
  if (!isDeploymentFinished(latest)) return { actions: [], observed: wasCreatedFor(latest, config) };

  const actions = [...scaleVersions(versions), ...prune(versions)];
  if (!isLeft(causes)) return { actions, observed };
  return {
    actions,
    observed,
    progressing: { status: "False", reason: "UndecodableDeployment", message: causes.left.message },
  };
}

/**
 * Whether we created an unfinished deployment for this very spec. The pass that did has reported the spec as observed,
 * unless it crashed first. A rollout that another deployer runs is not ours to report.
 */
function wasCreatedFor(deployment: ReplicationController, config: DeploymentConfig): boolean {
  if (deploymentPhase(deployment) !== "New" && annotationOf(deployment, PROGRESS_ANNOTATION) === undefined)
    return false;
  const decoded = decodeDeploymentConfig(deployment);
  const source = isLeft(decoded) ? decoded : validateDeploymentConfig(decoded.right);
  return !isLeft(source) && equal(source.right.spec, config.spec);
}

function cancelSuperseded(deployment: ReplicationController): RolloutAction[] {
  if (isDeploymentCancelled(deployment)) return [];
  return [
    update(cancelled(deployment, "newer deployment was found running")),
    notice("Normal", "DeploymentCancelled", `Cancelled ${deployment.metadata.name}, which a newer version supersedes`),
  ];
}

function createLatest(
  versions: Versions,
  around: readonly ReplicationController[],
  refusal: Refusal | undefined,
): NextStep {
  const { config } = versions;
  const name = deploymentNameFor(config);
  const isTaken = around.some(
    ({ metadata }) => metadata.name === name && metadata.namespace === config.metadata.namespace,
  );
  const problem = isTaken ? `${name} exists, but does not belong to this config. Delete it.` : refusal?.message;
  if (problem !== undefined) {
    const progressing = { status: "False", reason: "ReplicationControllerCreateError", message: problem } as const;
    return { actions: [], observed: false, progressing };
  }
  const object = withoutUnknownOwners(deploymentOf(asVersion(config)));
  const message = `Created ${name} for version ${latestVersionOf(config)}`;
  return {
    actions: [{ type: "create", object }, notice("Normal", "DeploymentCreated", message), ...prune(versions)],
    observed: true,
    progressing: created(name),
  };
}

/** What a deployment keeps of its config. The rest is bookkeeping, and can be larger than an annotation may be. */
function asVersion({ metadata, spec, status }: DeploymentConfig): DeploymentConfig {
  const { name, namespace, uid, labels } = metadata;
  const annotations = metadata.annotations && withoutApplyRecords(metadata.annotations);
  const version = { latestVersion: status?.latestVersion, details: status?.details };
  return { ...DEPLOYMENT_CONFIG, metadata: { name, namespace, uid, labels, annotations }, spec, status: version };
}

/** Scaling down comes first, so that restoring the last good version never exceeds a quota that the rollout fitted. */
function scaleVersions({ config, history }: Versions): RolloutAction[] {
  const active = config.spec.test ? undefined : activeOf(history);
  const stopped = history.flatMap((deployment) => (deployment === active ? [] : scale(deployment, 0)));
  return active ? [...stopped, ...scale(active, config.spec.replicas ?? 0)] : stopped;
}

function prune({ config, history, latest }: Versions): RolloutAction[] {
  const limit = config.spec.revisionHistoryLimit;
  if (limit === undefined) return [];
  const active = activeOf(history);
  const candidates = history.filter(
    (deployment) => deployment !== latest && (!active || versionOf(deployment) < versionOf(active)),
  );
  return candidates
    .slice(limit)
    .filter((deployment) => replicasOf(deployment) === 0 && !deployment.metadata.deletionTimestamp)
    .reverse()
    .map(remove);
}

function report(
  stored: DeploymentConfig,
  { config, history, latest }: Versions,
  step: NextStep,
  now: number,
): RolloutAction[] {
  const before = statusOf(stored);
  const counts = countsOf(history, latest);
  const verdicts = {
    Available: availability(config, counts.availableReplicas),
    Progressing: step.progressing ?? (latest && progression(latest, counts, before)),
    ImagesResolved: imageWait(config),
  };
  return [
    ...(step.progressing?.status === "False" ? warnOnce(before, step.progressing) : []),
    ...writeStatus(stored, {
      ...before,
      ...counts,
      selector: `${DEPLOYMENT_LABELS.podConfig}=${config.metadata.name}`,
      latestVersion: latestVersionOf(config),
      observedGeneration: observedGeneration(stored, step.observed),
      conditions: withVerdicts(before, verdicts, now),
    }),
  ];
}

function reportInvalid(
  stored: DeploymentConfig,
  history: ReplicationController[],
  message: string,
  now: number,
): RolloutAction[] {
  const before = statusOf(stored);
  const verdict: Verdict = { status: "False", reason: "InvalidConfig", message };
  return [
    ...warnOnce(before, verdict),
    ...writeStatus(stored, {
      ...before,
      ...countsOf(history, latestOf(stored, history)),
      latestVersion: latestVersionOf(stored),
      observedGeneration: observedGeneration(stored, true),
      conditions: withVerdicts(before, { Progressing: verdict }, now),
    }),
  ];
}

/** The Event goes before the condition that silences it, so that a crash between the two cannot lose it. */
function warnOnce(before: DeploymentConfigStatus, { reason = "", message }: Verdict): RolloutAction[] {
  return conditionIn(before, "Progressing")?.message === message ? [] : [notice("Warning", reason, message)];
}

const statusOf = ({ status }: DeploymentConfig): DeploymentConfigStatus => (isObject(status) ? status : {});

function observedGeneration(config: DeploymentConfig, observed: boolean): number {
  return Math.max(Number(statusOf(config).observedGeneration) || 0, (observed && config.metadata.generation) || 0);
}

function writeStatus(stored: DeploymentConfig, status: DeploymentConfigStatus): RolloutAction[] {
  // A server may leave out a count that is 0.
  const isSame = Object.entries(status).every(([key, value]) =>
    equal(value, statusOf(stored)[key as keyof typeof status] ?? 0),
  );
  return isSame ? [] : [{ type: "updateStatus", object: { ...stored, status } }];
}
