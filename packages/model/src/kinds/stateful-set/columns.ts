import type { ByKind } from "../../catalog/by-kind.js";
import { AGE, type Column, NAME, ratio } from "../../catalog/columns.js";
import { containerColumns } from "../pod-template/columns.js";

export const COLUMNS: ByKind<readonly Column[]> = {
  "apps/StatefulSet": [NAME, ratio("Ready", "status.readyReplicas", "spec.replicas"), AGE, ...containerColumns()],
};
