// Generated from the kinds' folders by `pnpm generate`. Do not edit.
import { COLUMNS as configMap } from "./config-map/columns.js";
import { COLUMNS as cronJob } from "./cron-job/columns.js";
import { COLUMNS as daemonSet } from "./daemon-set/columns.js";
import { COLUMNS as deployment } from "./deployment/columns.js";
import { COLUMNS as event } from "./event/columns.js";
import { COLUMNS as horizontalPodAutoscaler } from "./horizontal-pod-autoscaler/columns.js";
import { COLUMNS as ingress } from "./ingress/columns.js";
import { COLUMNS as job } from "./job/columns.js";
import { COLUMNS as lease } from "./lease/columns.js";
import { COLUMNS as namespace } from "./namespace/columns.js";
import { COLUMNS as networkPolicy } from "./network-policy/columns.js";
import { COLUMNS as node } from "./node/columns.js";
import { COLUMNS as persistentVolume } from "./persistent-volume/columns.js";
import { COLUMNS as persistentVolumeClaim } from "./persistent-volume-claim/columns.js";
import { COLUMNS as pod } from "./pod/columns.js";
import { COLUMNS as podDisruptionBudget } from "./pod-disruption-budget/columns.js";
import { COLUMNS as podTemplate } from "./pod-template/columns.js";
import { COLUMNS as rbac } from "./rbac/columns.js";
import { COLUMNS as replicaSet } from "./replica-set/columns.js";
import { COLUMNS as replicationController } from "./replication-controller/columns.js";
import { COLUMNS as secret } from "./secret/columns.js";
import { COLUMNS as service } from "./service/columns.js";
import { COLUMNS as serviceAccount } from "./service-account/columns.js";
import { COLUMNS as statefulSet } from "./stateful-set/columns.js";

export const COLUMNS_TABLES = [
  configMap,
  cronJob,
  daemonSet,
  deployment,
  event,
  horizontalPodAutoscaler,
  ingress,
  job,
  lease,
  namespace,
  networkPolicy,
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
