import type { ByKind } from "../../catalog/by-kind.js";
import { AGE, at, type Column, field, listAt, NAME, text, wide } from "../../catalog/columns.js";

const MODES = { ReadWriteOnce: "RWO", ReadOnlyMany: "ROX", ReadWriteMany: "RWX", ReadWriteOncePod: "RWOP" };

export const accessModes = (path: string): Column =>
  text("Access Modes", (object) =>
    Object.entries(MODES)
      .flatMap(([mode, short]) => (listAt(object, path).includes(mode) ? short : []))
      .join(","),
  );

export const PHASE = text("Status", (object) =>
  object.metadata.deletionTimestamp ? "Terminating" : (at(object, "status.phase") ?? ""),
);

export const CLASSES = [
  field("StorageClass", "spec.storageClassName"),
  field("VolumeAttributesClass", "spec.volumeAttributesClassName", "<unset>"),
];

export const COLUMNS: ByKind<readonly Column[]> = {
  "/PersistentVolumeClaim": [
    NAME,
    PHASE,
    field("Volume", "spec.volumeName"),
    field("Capacity", "status.capacity.storage"),
    accessModes("status.accessModes"),
    ...CLASSES,
    AGE,
    ...wide(field("VolumeMode", "spec.volumeMode")),
  ],
};
