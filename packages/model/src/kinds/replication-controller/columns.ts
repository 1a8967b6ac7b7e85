import type { ByKind } from "../../catalog/by-kind.js";
import { AGE, type Column, count, labels, NAME, wide } from "../../catalog/columns.js";
import { containerColumns } from "../pod-template/columns.js";

export const COLUMNS: ByKind<readonly Column[]> = {
  "/ReplicationController": [
    NAME,
    count("Desired", "spec.replicas"),
    count("Current", "status.replicas"),
    count("Ready", "status.readyReplicas"),
    AGE,
    ...containerColumns(),
    ...wide(labels("Selector", "spec.selector")),
  ],
};
