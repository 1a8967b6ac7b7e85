import type { PodRules } from "../../catalog/pod-rules.js";

export const PODS: Readonly<Record<string, PodRules>> = {
  ReplicaSet: { apiVersion: "apps/v1", defaultReplicas: 1 },
};
