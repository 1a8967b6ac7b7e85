import { deploymentConfig } from "../deployment-config/kind.js";
import type { KindRules } from "../kind/kind.js";
import { configMap } from "./config-map.js";
import { cronJob } from "./cron-job.js";
import { customResourceDefinition } from "./custom-resource-definition.js";
import { daemonSet } from "./daemon-set.js";
import { deployment } from "./deployment.js";
import { horizontalPodAutoscalerV1, horizontalPodAutoscalerV2 } from "./horizontal-pod-autoscaler.js";
import { ingress } from "./ingress.js";
import { job } from "./job.js";
import { namespace } from "./namespace.js";
import { networkPolicy } from "./network-policy.js";
import { persistentVolumeClaim } from "./persistent-volume-claim.js";
import { podDisruptionBudget } from "./pod-disruption-budget.js";
import { pod } from "./pod.js";
import { rbac } from "./rbac.js";
import { replicaSet } from "./replica-set.js";
import { replicationController } from "./replication-controller.js";
import { secret } from "./secret.js";
import { serviceAccount } from "./service-account.js";
import { service } from "./service.js";
import { statefulSet } from "./stateful-set.js";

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
