import type { ByKind } from "../../catalog/by-kind.js";
import { AGE, type Column, field, NAME } from "../../catalog/columns.js";

export const COLUMNS: ByKind<readonly Column[]> = {
  "coordination.k8s.io/Lease": [NAME, field("Holder", "spec.holderIdentity"), AGE],
};
