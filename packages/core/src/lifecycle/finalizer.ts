import type { ObjectMeta } from "@deploywright/model";

/** What a controller that guards an object with a finalizer must do next. */
export type FinalizerStep = "add" | "apply" | "cleanUp" | "nothing";

/** The finalizer goes on before anything is made, and can no longer be added once deletion has begun. */
export function finalizerStep(metadata: ObjectMeta, finalizer: string): FinalizerStep {
  const held = metadata.finalizers?.includes(finalizer) ?? false;
  if (metadata.deletionTimestamp) return held ? "cleanUp" : "nothing";
  return held ? "apply" : "add";
}

/** The finalizers with this one present or absent, or undefined if there is nothing to write. */
export function finalizersAfter(metadata: ObjectMeta, finalizer: string, present: boolean): string[] | undefined {
  const finalizers = metadata.finalizers ?? [];
  if (present) return finalizerStep(metadata, finalizer) === "add" ? [...finalizers, finalizer] : undefined;
  return finalizers.includes(finalizer) ? finalizers.filter((other) => other !== finalizer) : undefined;
}
