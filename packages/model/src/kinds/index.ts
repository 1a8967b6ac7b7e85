import type { KindRules } from "../catalog/kind.js";
import { configMap } from "./config-map/kind.js";
import { cronJob } from "./cron-job/kind.js";
import { customResourceDefinition } from "./custom-resource-definition/kind.js";
import { daemonSet } from "./daemon-set/kind.js";
import { deploymentConfig } from "./deployment-config/kind.js";
import { deployment } from "./deployment/kind.js";
import { horizontalPodAutoscalerV1, horizontalPodAutoscalerV2 } from "./horizontal-pod-autoscaler/kind.js";
import { ingress } from "./ingress/kind.js";
import { job } from "./job/kind.js";
import { namespace } from "./namespace/kind.js";
import { networkPolicy } from "./network-policy/kind.js";
import { persistentVolumeClaim } from "./persistent-volume-claim/kind.js";
import { podDisruptionBudget } from "./pod-disruption-budget/kind.js";
import { pod } from "./pod/kind.js";
import { rbac } from "./rbac/kind.js";
import { replicaSet } from "./replica-set/kind.js";
import { replicationController } from "./replication-controller/kind.js";
import { secret } from "./secret/kind.js";
import { serviceAccount } from "./service-account/kind.js";
import { service } from "./service/kind.js";
import { statefulSet } from "./stateful-set/kind.js";

/** Every kind that has rules of its own. It is a function so that a kind's file may import `normalize`. */
export const allKindRules = (): KindRules[] => [
  configMap,
  cronJob,
  customResourceDefinition,
  daemonSet,
  deployment,
  deploymentConfig,
  horizontalPodAutoscalerV1,
  horizontalPodAutoscalerV2,
  ingress,
  job,
  namespace,
  networkPolicy,
  persistentVolumeClaim,
  pod,
  podDisruptionBudget,
  ...rbac,
  replicaSet,
  replicationController,
  secret,
  service,
  serviceAccount,
  statefulSet,
];
