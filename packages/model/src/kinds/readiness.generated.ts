// Generated from the kinds' folders by `pnpm generate`. Do not edit.
import { READINESS as configMap } from "./config-map/readiness.js";
import { READINESS as cronJob } from "./cron-job/readiness.js";
import { READINESS as customResourceDefinition } from "./custom-resource-definition/readiness.js";
import { READINESS as daemonSet } from "./daemon-set/readiness.js";
import { READINESS as deployment } from "./deployment/readiness.js";
import { READINESS as deploymentConfig } from "./deployment-config/readiness.js";
import { READINESS as job } from "./job/readiness.js";
import { READINESS as persistentVolumeClaim } from "./persistent-volume-claim/readiness.js";
import { READINESS as pod } from "./pod/readiness.js";
import { READINESS as podDisruptionBudget } from "./pod-disruption-budget/readiness.js";
import { READINESS as replicaSet } from "./replica-set/readiness.js";
import { READINESS as secret } from "./secret/readiness.js";
import { READINESS as service } from "./service/readiness.js";
import { READINESS as statefulSet } from "./stateful-set/readiness.js";

export const READINESS_TABLES = [
  configMap,
  cronJob,
  customResourceDefinition,
  daemonSet,
  deployment,
  deploymentConfig,
  job,
  persistentVolumeClaim,
  pod,
  podDisruptionBudget,
  replicaSet,
  secret,
  service,
  statefulSet,
];
