export type { CacheReader, Indexers } from "./cache/indexes.js";
export type { ObjectKey } from "./cache/key.js";
export type { ControllerClient } from "./controller/cached-client.js";
export { type Controller, type ControllerStatus, createController } from "./controller/controller.js";
export type {
  ControllerFailure,
  ControllerOptions,
  OwnedKind,
  ReconcileContext,
  WatchedKind,
} from "./controller/options.js";
export { createEventRecorder, type EventRecorder, type EventRecorderOptions } from "./event/recorder.js";
export { createInformer, type Informer, type InformerEvent, type InformerOptions } from "./informer/informer.js";
export {
  createLeaderElector,
  type LeaderElector,
  type LeaderElectorOptions,
  type LeaderStatus,
} from "./leader/elector.js";
export { addFinalizer, type FinalizerHandlers, removeFinalizer, withFinalizer } from "./lifecycle/finalizers.js";
export { setCondition, setStatus, type StatusOptions } from "./lifecycle/status.js";
export { createHealthChecks, type Health, type HealthCheckOptions, type HealthChecks } from "./monitoring/health.js";
export type { Metrics } from "./monitoring/metrics.js";
export {
  createWorkQueue,
  type QueueCounts,
  type Requeue,
  type RetryOptions,
  type WorkFailure,
  type WorkQueue,
  type WorkQueueOptions,
} from "./queue/work-queue.js";
export type { ConditionInput, EventInput, StatusInput } from "@deploywright/core";
export { withCondition } from "@deploywright/core";
export {
  createDeployerController,
  createDeploymentConfigController,
  createDeploymentConfigControllers,
  createImageChangeController,
  createTriggerController,
  type DeploymentConfigControllerOptions,
  runDeploymentConfigControllers,
} from "./deployment-config/controllers.js";
