import type { KubeObject } from "../object/object.js";
import type { FieldTable, RulesByType, StructSchema } from "../schema/schema.js";
import type { Check } from "../validation/check.js";

/** What a kind's carry-over rule can ask. */
export type CarryOverContext<T> = {
  /** What the caller declared, without defaults. */
  readonly declared: T;
  /** Whether managedFields shows that no client wrote the path, so that the cluster itself did. */
  readonly setByCluster: (path: readonly string[]) => boolean;
};

/** What is special about one kind. Objects arrive with their types checked and, but for `declared`, their defaults. */
export type KindRules<T = KubeObject> = {
  readonly apiVersion: string;
  /** Another apiVersion that manifests still use for the same kind. It is read, and never sent. */
  readonly legacyApiVersion?: string;
  readonly kind: string;
  /** For a kind that the generated table lacks: its own types, and the name of the root one. */
  readonly resource?: Resource & { readonly table: FieldTable };
  /** Plain Kubernetes serves it through a CRD, which applies none of these rules. */
  readonly servedAsCustom?: boolean;
  readonly types?: RulesByType;
  /** `types` leaves out some of the server's defaults, so a field that we did not declare may be one. */
  readonly defaultsUnknown?: boolean;
  readonly hasGeneration?: boolean;
  readonly templatePath?: readonly string[];
  /** Deleting it destroys data, so it is never recreated. */
  readonly neverRecreate?: boolean;
  /** All but its metadata is secret. */
  readonly confidential?: boolean;
  /** Top-level fields that the server stores under another name, for `ignore`. */
  readonly storedAs?: Readonly<Record<string, string>>;
  /** Why a name is not allowed. The default demands a DNS subdomain. */
  readonly nameProblem?: (name: string) => string | undefined;
  /** States, in place, what one part of the object implies for another. The result counts as declared. */
  declare?(object: T): void;
  /** Adds, in place, what a cluster with default settings adds. Only `normalize` uses it; it is never sent. */
  assume?(object: T): void;
  /** Puts into a private copy of what was declared, before the merge, the live values that win over it. */
  adopt?(declared: T, live: T): void;
  /** Copies into `next`, in place, what the platform put into `live`. */
  carryOver?(next: T, live: T, context: CarryOverContext<T>): void;
  validate?(object: T, check: Check): void;
  /** `current` has its status. */
  validateUpdate?(next: T, current: T, check: Check, schema: StructSchema): void;
};

/** What discovery says of a kind, and its root type in the field table. */
export type Resource = {
  readonly plural: string;
  readonly namespaced: boolean;
  readonly hasStatus: boolean;
  readonly type?: string;
};

/** Everything that we know of a kind. */
export type Kind = Omit<KindRules, "resource" | "types"> & {
  readonly plural: string;
  /** Undefined for a custom kind: only its server knows. */
  readonly namespaced: boolean | undefined;
  readonly hasStatus: boolean;
  readonly hasGeneration: boolean;
  readonly defaultsUnknown: boolean;
  readonly schema: StructSchema;
};

/** Lets a kind's rules be written against the type that its schema has already checked. */
export function kindRules<T extends KubeObject>(rules: KindRules<T>): KindRules {
  return rules as unknown as KindRules;
}
