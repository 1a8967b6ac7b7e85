// What the soak's driver and its replicas agree on.

export const NAMESPACE = "soak";
export const SITES = { apiVersion: "soak.example.com/v1", kind: "Site", namespace: NAMESPACE };
export const SECRETS = { apiVersion: "v1", kind: "Secret", namespace: NAMESPACE };
export const CONFIG_MAPS = { apiVersion: "v1", kind: "ConfigMap", namespace: NAMESPACE };

/** A Site whose reconcile always writes a new status, and then throws. */
export const POISON = "poison";
export const MAX_BACKOFF_MS = 1000;

/** What a replica tells the driver. `beat` is the latest heartbeat that it has seen as the leader. */
export type Report =
  | { type: "health"; at: number; leading: boolean; ready: boolean; beat: number }
  | { type: "stored"; site: string; revision: number }
  | { type: "poison" }
  | { type: "pausing" };
