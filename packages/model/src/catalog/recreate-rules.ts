import type { KubeObject, Query, Ref } from "../object/object.js";

/** What it takes to replace an object of one kind without loss. `old` is stored, and `next` is the body to create. */
export type RecreateRules<T = KubeObject> = {
  /** `next` without what `old` holds, for which the server would refuse it before it validates the rest. */
  withoutHeld?(next: T, old: T): T;
  /** What a declared object asks for that only one in the cluster can hold. `what` names it in a message. */
  allocations?(declared: T): { field: string; what: string }[];
  /** What `old` uses of a quota's resources, other than by its own count and its pod's. */
  quotaUsage?(old: T): Readonly<Record<string, number>>;
  /** What `next` asks for that another object may hold, and that a dry run does not check. */
  uncheckedClaim?(next: T, old: T): { field: string; holders: Query; isHeldBy(other: T): boolean } | undefined;
  /** For a kind whose dependents outlive a recreate. */
  readonly dependents?: {
    /** Those whose names the new object will need. */
    refsOf(old: T): Ref[];
    /** Whether `old` may own more than those. */
    mayOwnOthers(old: T): boolean;
    canAdopt(next: T, dependent: KubeObject): boolean;
  };
};
