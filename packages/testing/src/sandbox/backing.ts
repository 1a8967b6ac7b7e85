import type { Catalog } from "@deploywright/model";
import type { Api } from "@deploywright/store";
import type { Policy } from "../rbac/policy.js";
import type { LargeIntegers } from "./large-integers.js";

/** The cluster behind a sandbox. */
export type Backing = {
  /** With the cluster's faults and call log. */
  readonly api: Api;
  readonly integers: LargeIntegers;
  catalog(): Promise<Catalog>;
  /** The roles and bindings that are in force. */
  policy(): Promise<Policy>;
  /** The revision of the latest change. */
  readonly revision: () => number;
  readonly now: () => number;
};
