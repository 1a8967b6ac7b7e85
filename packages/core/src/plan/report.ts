import type { Ref, Stored } from "@deploywright/model";

/**
 * One difference. `before` is absent for an addition, and `after` for a removal.
 *
 * `(hidden)` stands for a Secret's values and annotations, kubectl's last-applied annotation, a password in a URL, and a
 * variable whose name suggests a credential. The last two are guesses, so keep credentials in Secrets.
 */
export type Change = { path: string; before?: unknown; after?: unknown };

/** What a plan does. It is safe to log. */
export type Report = {
  action: "none" | "create" | "update" | "delete" | "recreate";
  /** An update with none writes only the record. */
  changes: Change[];
  /** Whether this update changes the pod template. */
  rollout: boolean;
  /** Declared paths that the cluster rewrote or dropped. */
  overridden: string[];
  warnings: string[];
};

/** The object to delete, with the preconditions to send. */
export type DeleteTarget = Ref & { uid?: string; resourceVersion?: string };

/**
 * A {@link Report} with what a host needs to carry it out. `body` holds a Secret's values, so do not log it.
 * It has the manifest's type: to read a field that the manifest leaves out, give that a wider one, such as `V1Service`.
 */
export type Plan<T> = Report &
  (
    | { action: "none" }
    | { action: "create"; body: Stored<T> }
    | { action: "update"; body: Stored<T> }
    | { action: "delete"; target: DeleteTarget }
    | { action: "recreate"; target: DeleteTarget; body: Stored<T> }
  );
