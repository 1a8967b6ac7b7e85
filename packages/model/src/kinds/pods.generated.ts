// Generated from the kinds' folders by `pnpm generate`. Do not edit.
import { PODS as cronJob } from "./cron-job/pods.js";
import { PODS as daemonSet } from "./daemon-set/pods.js";
import { PODS as deployment } from "./deployment/pods.js";
import { PODS as deploymentConfig } from "./deployment-config/pods.js";
import { PODS as job } from "./job/pods.js";
import { PODS as pod } from "./pod/pods.js";
import { PODS as replicaSet } from "./replica-set/pods.js";
import { PODS as replicationController } from "./replication-controller/pods.js";
import { PODS as statefulSet } from "./stateful-set/pods.js";

export const PODS_TABLES = [
  cronJob,
  daemonSet,
  deployment,
  deploymentConfig,
  job,
  pod,
  replicaSet,
  replicationController,
  statefulSet,
];
