import type { ByKind } from "../../catalog/by-kind.js";
import { AGE, type Column, count, NAME } from "../../catalog/columns.js";
import { workloadColumns } from "../pod-template/columns.js";

export const COLUMNS: ByKind<readonly Column[]> = {
  "apps/ReplicaSet": [
    NAME,
    count("Desired", "spec.replicas"),
    count("Current", "status.replicas"),
    count("Ready", "status.readyReplicas"),
    AGE,
    ...workloadColumns(),
  ],
};
