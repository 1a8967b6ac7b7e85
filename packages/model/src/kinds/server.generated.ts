// Generated from the kinds' folders by `pnpm generate`. Do not edit.
import { SERVER as certificateSigningRequest } from "./certificate-signing-request/server.js";
import { SERVER as cronJob } from "./cron-job/server.js";
import { SERVER as csi } from "./csi/server.js";
import { SERVER as customResourceDefinition } from "./custom-resource-definition/server.js";
import { SERVER as daemonSet } from "./daemon-set/server.js";
import { SERVER as deployment } from "./deployment/server.js";
import { SERVER as device } from "./device/server.js";
import { SERVER as endpoints } from "./endpoints/server.js";
import { SERVER as event } from "./event/server.js";
import { SERVER as horizontalPodAutoscaler } from "./horizontal-pod-autoscaler/server.js";
import { SERVER as job } from "./job/server.js";
import { SERVER as lease } from "./lease/server.js";
import { SERVER as limitRange } from "./limit-range/server.js";
import { SERVER as namespace } from "./namespace/server.js";
import { SERVER as node } from "./node/server.js";
import { SERVER as persistentVolume } from "./persistent-volume/server.js";
import { SERVER as persistentVolumeClaim } from "./persistent-volume-claim/server.js";
import { SERVER as pod } from "./pod/server.js";
import { SERVER as podDisruptionBudget } from "./pod-disruption-budget/server.js";
import { SERVER as podTemplate } from "./pod-template/server.js";
import { SERVER as rbac } from "./rbac/server.js";
import { SERVER as replicaSet } from "./replica-set/server.js";
import { SERVER as replicationController } from "./replication-controller/server.js";
import { SERVER as secret } from "./secret/server.js";
import { SERVER as service } from "./service/server.js";
import { SERVER as serviceAccount } from "./service-account/server.js";
import { SERVER as statefulSet } from "./stateful-set/server.js";

export const SERVER_TABLES = [
  certificateSigningRequest,
  cronJob,
  csi,
  customResourceDefinition,
  daemonSet,
  deployment,
  device,
  endpoints,
  event,
  horizontalPodAutoscaler,
  job,
  lease,
  limitRange,
  namespace,
  node,
  persistentVolume,
  persistentVolumeClaim,
  pod,
  podDisruptionBudget,
  podTemplate,
  rbac,
  replicaSet,
  replicationController,
  secret,
  service,
  serviceAccount,
  statefulSet,
];
