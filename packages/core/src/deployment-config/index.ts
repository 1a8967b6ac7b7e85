export * from "./can-trigger.js";
export type { Refusal, RolloutAction, RolloutEvent, RolloutPlan } from "./controller/action.js";
export * from "./controller/config.js";
export * from "./controller/event.js";
export {
  cancelled as withCancellation,
  historyOf as deploymentHistoryOf,
  retried as withRetry,
} from "./controller/history.js";
export { type ObservedConfig, planTriggers } from "./controller/trigger.js";
export * from "./convert.js";
export * from "./crds.js";
export * from "./decode.js";
export * from "./deployer/deployer.js";
export * from "./deployment-config.js";
export * from "./image-stream.js";
export { splitTag } from "./image-trigger.js";
export * from "./images.js";
export * from "./keys.js";
export { makeDeployment, withoutUnknownOwners } from "./make-deployment.js";
export * from "./names.js";
export * from "./new-version.js";
export * from "./phase.js";
export { copyConfig, namedConfig, validateDeploymentConfig } from "./read.js";
export * from "./rollback.js";
export { streamTagProblem } from "./validate.js";
