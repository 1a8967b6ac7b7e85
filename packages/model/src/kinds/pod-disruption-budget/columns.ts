import type { ByKind } from "../../catalog/by-kind.js";
import { AGE, type Column, count, field, NAME } from "../../catalog/columns.js";

export const COLUMNS: ByKind<readonly Column[]> = {
  "policy/PodDisruptionBudget": [
    NAME,
    field("Min Available", "spec.minAvailable", "N/A"),
    field("Max Unavailable", "spec.maxUnavailable", "N/A"),
    count("Allowed Disruptions", "status.disruptionsAllowed"),
    AGE,
  ],
};
