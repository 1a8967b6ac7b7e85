import type { ByKind } from "../../catalog/by-kind.js";
import { AGE, type Column, count, labels, NAME } from "../../catalog/columns.js";
import { workloadColumns } from "../pod-template/columns.js";

export const COLUMNS: ByKind<readonly Column[]> = {
  "apps/DaemonSet": [
    NAME,
    count("Desired", "status.desiredNumberScheduled"),
    count("Current", "status.currentNumberScheduled"),
    count("Ready", "status.numberReady"),
    count("Up-to-date", "status.updatedNumberScheduled"),
    count("Available", "status.numberAvailable"),
    labels("Node Selector", "spec.template.spec.nodeSelector"),
    AGE,
    ...workloadColumns(),
  ],
};
