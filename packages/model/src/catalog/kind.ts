import type { KubeObject } from "../object/object.js";
import type { FieldTable, Resource, RulesByType, StructSchema } from "../schema/schema.js";
import type { Check } from "../validation/check.js";

/** When a set applies a kind. Each stage holds what the server, or a pod, expects before the next one's objects arrive. */
export const STAGES = {
  scopes: 0,
  policy: 1,
  configuration: 2,
  workloads: 3,
  other: 4,
  /** These put a workload in the path of other writes, which would fail until it is ready. */
  interceptors: 5,
} as const;

/** What a kind's carry-over rule can ask. */
export type CarryOverContext<T> = {
  /** What the caller declared, without defaults. */
  readonly declared: T;
  /** Whether managedFields shows that no client wrote the path, so that the cluster itself did. */
  readonly setByCluster: (path: readonly string[]) => boolean;
};

/** What a kind's `beforeMerge` can ask. */
export type BeforeMergeContext = {
  /** Whether our last write declared at the path what is declared now. Never so in exclusive mode. */
  readonly isAsRecorded: (path: readonly string[]) => boolean;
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
  /**
   * Fields that the server gives whole to one owner, though platforms add to them. A plan merges them as described
   * here, in the field table's words. A store does not.
   */
  readonly sharedFields?: FieldTable;
  /** One of {@link STAGES}; by default `other`. A set deletes in the opposite order. */
  readonly stage?: number;
  /** Other objects live inside it. Deleting it deletes them, whoever owns them. */
  readonly holdsObjects?: boolean;
  /** Its pods run to completion, and a new template cannot replace them. */
  readonly runsOnce?: boolean;
  /** What it records in place of a state: what has happened, who holds a lock, or a revision of the workload that owns it. */
  readonly records?: "event" | "holder" | "revision";
  /** `types` leaves out some of the server's defaults, so a field that we did not declare may be one. */
  readonly defaultsUnknown?: boolean;
  readonly shortNames?: readonly string[] | undefined;
  readonly categories?: readonly string[] | undefined;
  readonly scale?: ScalePaths | undefined;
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
  afterRead?(object: T): void;
  /** Adds, in place, what a cluster with default settings adds. Only `normalize` uses it; it is never sent. */
  onCreate?(object: T): void;
  /** Puts into a private copy of what was declared, before the merge, the live values that win over it. Gives the declared paths that it gave up, for `overridden`. */
  beforeMerge?(declared: T, live: T, context: BeforeMergeContext): readonly (readonly string[])[] | void;
  /** Copies into `next`, in place, what the platform put into `live`. */
  carryOver?(next: T, live: T, context: CarryOverContext<T>): void;
  /** `previous` is given on an update, for a rule that is only for new objects or values. */
  validate?(object: T, check: Check, previous?: T): void;
  /** `current` has its status. */
  validateUpdate?(next: T, current: T, check: Check, schema: StructSchema): void;
};

export type KindName = { readonly apiVersion: string; readonly kind: string };

/** Why a kind cannot exist, as a sentence that names the nearest one that does. */
export type UnknownKind = { readonly message: string; readonly nearest: KindName | undefined };

/** Where the scale subresource finds its values. */
export type ScalePaths = {
  readonly specReplicasPath: readonly string[];
  readonly statusReplicasPath: readonly string[];
  readonly labelSelectorPath?: readonly string[] | undefined;
};

/** Everything that we know of a kind. */
export type Kind = Omit<KindRules, "resource" | "types" | "sharedFields" | "servedAsCustom"> & {
  /** Where the knowledge comes from. An undeclared kind has only the general rules. */
  readonly origin: "builtIn" | "crd" | "undeclared";
  /** The server keeps it as JSON, zeros included, and not as a Go type. */
  readonly isCustom: boolean;
  /** `schema` describes more than its metadata. */
  readonly hasSchema: boolean;
  readonly defaultsUnknown: boolean;
  /** Set for a kind or version that a built-in group lacks, and for a version that a known CRD does not serve. */
  readonly unknown?: UnknownKind | undefined;
  /** The kind as kube-apiserver serves it, where that differs: through a CRD, or without its `sharedFields`. */
  readonly served?: Kind | undefined;
  readonly plural: string;
  /** Undefined for an undeclared kind: only its server knows. */
  readonly namespaced: boolean | undefined;
  readonly hasStatus: boolean;
  readonly hasGeneration: boolean;
  readonly schema: StructSchema;
  /** What only a CRD says. */
  readonly crd?: CrdFacts;
  /** A valid object as it is read back: through the storage version's schema, and with the defaults of its status. */
  asStored?(object: KubeObject): KubeObject;
  /** What to warn of in a normalised object: a deprecated version, and each rule that applies but cannot be run here. */
  warnings?(object: KubeObject): string[];
};

export type CrdFacts = {
  /** The CRD's own name, such as `widgets.example.com`. */
  readonly name: string;
  /** Such as `example.com/v2`. That version need not be served. */
  readonly storageApiVersion: string;
  /** Its versions differ by more than their schemas, and only a webhook can convert between them. */
  readonly convertsByWebhook: boolean;
  /** As a field selector names them: `spec.color`. */
  readonly selectableFields: readonly string[];
};

/** Lets a kind's rules be written against the type that its schema has already checked. */
export function kindRules<T extends KubeObject>(rules: KindRules<T>): KindRules {
  return rules as unknown as KindRules;
}
