import { ROLLING_KINDS, rolloutStatus } from "@deploywright/core";
import type { KubeObject } from "@deploywright/model";

export type Readiness = { state: "ready" | "progressing" | "failed" | "terminating"; message: string };

/** A rolling workload is ready once its rollout is complete, and anything else once it exists. */
export function readinessOf(object: KubeObject): Readiness {
  if (!ROLLING_KINDS.some((kind) => kind === object.kind)) return { state: "ready", message: "exists" };
  const { state, message } = rolloutStatus(object);
  return { state: state === "complete" ? "ready" : state === "failed" ? "failed" : "progressing", message };
}
