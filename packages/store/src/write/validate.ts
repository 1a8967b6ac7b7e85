import { assertValidAsKind, type KubeObject } from "@deploywright/model";
import { refusal } from "../context/store.js";
import { withoutNulls } from "./nulls.js";
import { DELETION_METADATA } from "./prepare.js";
import type { Write } from "./write.js";

/** Refuses what the server would, with all of its violations, and warns as it would. */
export function validate({ store, kind }: Write, next: KubeObject, previous: KubeObject | undefined): void {
  if (previous) checkDeletion(next, previous);
  // What was stored before a rule was known must still be able to lose its finalizers, and go.
  const isReleased = (next.metadata.finalizers?.length ?? 0) < (previous?.metadata.finalizers?.length ?? 0);
  if (!store.isPrivate && previous?.metadata.deletionTimestamp !== undefined && isReleased) return;
  for (const warning of kind.warnings?.(next) ?? []) store.warn(warning);
  assertValidAsKind(withoutNulls(next, kind), kind, previous && withoutNulls(previous, kind));
}

function checkDeletion(next: KubeObject, current: KubeObject): void {
  if (current.metadata.deletionTimestamp === undefined) {
    const field = DELETION_METADATA.find((name) => next.metadata[name] !== undefined);
    if (field) throw refusal("Invalid", current, "is set only by a delete", `metadata.${field}`);
  } else if (next.metadata.finalizers?.some((finalizer) => !current.metadata.finalizers?.includes(finalizer))) {
    throw refusal("Invalid", current, "cannot gain an entry while the object is being deleted", "metadata.finalizers");
  }
}
