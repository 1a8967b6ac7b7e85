import type { ByKind } from "../../catalog/by-kind.js";
import { AGE, at, type Column, field, NAME, text, wide } from "../../catalog/columns.js";
import { accessModes, CLASSES, PHASE } from "../persistent-volume-claim/columns.js";

export const COLUMNS: ByKind<readonly Column[]> = {
  "/PersistentVolume": [
    NAME,
    field("Capacity", "spec.capacity.storage"),
    accessModes("spec.accessModes"),
    field("Reclaim Policy", "spec.persistentVolumeReclaimPolicy"),
    PHASE,
    text("Claim", (volume) =>
      at(volume, "spec.claimRef")
        ? `${at(volume, "spec.claimRef.namespace") ?? ""}/${at(volume, "spec.claimRef.name") ?? ""}`
        : "",
    ),
    ...CLASSES,
    field("Reason", "status.reason"),
    AGE,
    ...wide(field("VolumeMode", "spec.volumeMode")),
  ],
};
