import type { PodRules } from "../../catalog/pod-rules.js";

export const PODS: Readonly<Record<string, PodRules>> = {
  ReplicationController: { apiVersion: "v1", defaultReplicas: 1 },
};
