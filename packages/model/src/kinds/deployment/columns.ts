import type { ByKind } from "../../catalog/by-kind.js";
import { AGE, type Column, count, NAME, ratio } from "../../catalog/columns.js";
import { workloadColumns } from "../pod-template/columns.js";

export const COLUMNS: ByKind<readonly Column[]> = {
  "apps/Deployment": [
    NAME,
    ratio("Ready", "status.readyReplicas", "spec.replicas"),
    count("Up-to-date", "status.updatedReplicas"),
    count("Available", "status.availableReplicas"),
    AGE,
    ...workloadColumns(),
  ],
};
