import type { Ref, Stored } from "@deploywright/model";

/** One difference. `before` is absent for an addition, and `after` for a removal. */
export type Change = { path: string; before?: unknown; after?: unknown };

/** What a plan does. It is safe to log. */
export type Report = {
  action: "none" | "create" | "update" | "delete" | "recreate";
  changes: Change[];
  /** Whether this update changes the pod template. */
  rollout: boolean;
  /** Declared paths that the cluster rewrote or dropped. */
  overridden: string[];
  warnings: string[];
};

/** The object to delete, with the preconditions to send. */
export type DeleteTarget = Ref & { uid?: string; resourceVersion?: string };

/** A {@link Report} with what a host needs to carry it out. `body` holds a Secret's values, so do not log it. */
export type Plan<T> = Report &
  (
    | { action: "none" }
    | { action: "create"; body: Stored<T> }
    | { action: "update"; body: Stored<T> }
    | { action: "delete"; target: DeleteTarget }
    | { action: "recreate"; target: DeleteTarget; body: Stored<T> }
  );
