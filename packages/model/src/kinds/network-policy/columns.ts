import type { ByKind } from "../../catalog/by-kind.js";
import { AGE, type Column, NAME } from "../../catalog/columns.js";
import { selectorColumn } from "../pod-template/columns.js";

export const COLUMNS: ByKind<readonly Column[]> = {
  "networking.k8s.io/NetworkPolicy": [NAME, selectorColumn("Pod-Selector", "spec.podSelector"), AGE],
};
