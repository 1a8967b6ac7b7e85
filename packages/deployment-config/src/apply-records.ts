import { isPlannerKey } from "@deploywright/core";

/** Annotations without the records that kubectl and our planner keep of what was applied to that one object. */
export function withoutApplyRecords(annotations: Readonly<Record<string, string>>): Record<string, string> {
  const isRecord = (key: string): boolean =>
    key === "kubectl.kubernetes.io/last-applied-configuration" || isPlannerKey(key);
  return Object.fromEntries(Object.entries(annotations).filter(([key]) => !isRecord(key)));
}
