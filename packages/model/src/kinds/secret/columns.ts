import type { ByKind } from "../../catalog/by-kind.js";
import { AGE, type Column, field, NAME, size } from "../../catalog/columns.js";

export const COLUMNS: ByKind<readonly Column[]> = {
  "/Secret": [NAME, field("Type", "type"), size("Data", "data"), AGE],
};
