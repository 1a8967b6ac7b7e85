import type { ByKind } from "../../catalog/by-kind.js";
import { AGE, type Column, NAME, size } from "../../catalog/columns.js";

export const COLUMNS: ByKind<readonly Column[]> = {
  "/ConfigMap": [NAME, size("Data", "data", "binaryData"), AGE],
};
