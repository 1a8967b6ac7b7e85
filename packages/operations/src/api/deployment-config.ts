export {
  canTransitionPhase, canTrigger, convertDeploymentConfig, decodeDeploymentConfig, DEPLOYMENT_ANNOTATIONS, DEPLOYMENT_LABELS, deploymentConfigCrds, deploymentNameFor, deploymentPhase, deploymentVersion,
  labelForDeploymentConfig, makeDeployment, planDeployer, planDeploymentConfig, planTriggers, podsToObserve, resolveImages, resolveImageTag, planRollback, rolloutEventFor, startVersion,
  triggeredByDifferentImage, validateDeploymentConfig,
} from "@deploywright/core";
export type {
  Conversion, DeploymentCause, DeploymentConfig, DeploymentConfigSpec, DeploymentConfigStatus, DeploymentPhase, DeploymentStrategy, DeploymentTrigger, ImageChangeParams, ImageReference, ImageResolution, ImageStream,
  LifecycleHook, ObservedConfig, ObservedRollout, ObservedVersions, RecreateParams, Refusal, RollbackOptions, RollingParams, RolloutAction, RolloutEvent, RolloutPlan, StartedVersion, StartVersionOptions,
  TagEvent, TriggerDecision, VersionedName,
} from "@deploywright/core";
export type { PassOptions, PassResult } from "../deployment-config/carry-out.js";
export { cancelRollout, retryRollout, rollBackDeploymentConfig, startRollout, type StartRolloutOptions } from "../deployment-config/commands.js";
export { type EnsuredDeployment, ensureDeployment, type EnsureDeploymentOptions } from "../deployment-config/ensure-deployment.js";
export { type DeployerOptions, type RolloutClient, syncDeployer, syncDeploymentConfig, syncImageChanges, syncTriggers } from "../deployment-config/passes.js";
export { type ProcessedTriggers, processTriggers } from "../deployment-config/process-triggers.js";
export type { ConfigTarget } from "../deployment-config/reading.js";
export { tagImage, type TagImageOptions } from "../deployment-config/tag-image.js";
