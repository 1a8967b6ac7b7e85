import type { Condition, ObjectMeta, Violation } from "@deploywright/model";
import type { ConditionInput } from "@deploywright/core";
import type { SchemaInput, SchemaValue, StandardJsonSchema } from "../schema/standard-schema.js";

/** An object of a defined kind, as the server stores it. */
export type CustomResource<Spec, Status, Scope = "Namespaced"> = {
  apiVersion: string;
  kind: string;
  metadata: ObjectMeta & { uid: string } & (Scope extends "Cluster" ? unknown : { namespace: string });
  spec: Spec;
  status?: Partial<Status> & {
    observedGeneration?: number;
    conditions?: (Required<Pick<Condition, "type" | "status" | "reason" | "message" | "lastTransitionTime">> & {
      observedGeneration?: number;
    })[];
  };
  /** Never set. It tells the compiler what `setStatus` and a controller may write. */
  readonly "~status"?: DeepReadonly<Partial<Status>> & {
    observedGeneration?: number;
    conditions?: readonly (ConditionInput & { readonly lastTransitionTime?: string | undefined })[];
  };
};

/** `T`, which a literal with `as const` also fits. */
export type DeepReadonly<T> = unknown extends T
  ? T
  : T extends readonly (infer Item)[]
    ? readonly DeepReadonly<Item>[]
    : { readonly [Key in keyof T]: DeepReadonly<T[Key]> };

/** A CEL rule, which the server itself checks. */
export type KindRule = {
  /** The field that is `self`, such as `spec.storage` or `spec.users[*]`. Default: the whole object. */
  readonly path?: string;
  /** For example `self == oldSelf`, which makes a field immutable. */
  readonly rule: string;
  /** What a refusal says. Default: it quotes the rule. */
  readonly message?: string;
  /** A CEL expression that gives the message. If it fails, `message` is used. */
  readonly messageExpression?: string;
  /** The violation's reason. Default `"FieldValueInvalid"`. */
  readonly reason?: "FieldValueInvalid" | "FieldValueForbidden" | "FieldValueRequired" | "FieldValueDuplicate";
  /** The field that a refusal names, from `self`, such as `.size`. Default: `self`. */
  readonly fieldPath?: string;
  /** Run a rule that uses `oldSelf` on a create too, where that is an optional without a value. */
  readonly optionalOldSelf?: boolean;
};

/** A column of `kubectl get`. */
export type KindColumn = {
  /** The heading, which kubectl prints in upper case. */
  readonly name: string;
  /** For example `.spec.replicas`. */
  readonly jsonPath: string;
  /** Default: the type of that field. */
  readonly type?: "string" | "integer" | "number" | "boolean" | "date";
  /** For people who read the CRD. */
  readonly description?: string;
  /** Above 0, only `-o wide` shows it. */
  readonly priority?: number;
};

/** Why a write is refused: one or more sentences, or violations. Nothing, or an empty list, admits it. */
export type AdmissionVerdict =
  string | false | undefined | void | readonly (string | false | undefined | Pick<Violation, "field" | "message">)[];

/** An older version that is still served. It has a spec of its own, and the status of the current version. */
export type OlderVersion<Old extends StandardJsonSchema, Spec extends StandardJsonSchema> = {
  /** The schema of this version's spec. */
  readonly spec: Old;
  /** This version's spec as the current one. What the other version has no room for is kept in an annotation. */
  up(spec: SchemaValue<Old>): SchemaInput<Spec>;
  /** The current spec as this version's. */
  down(spec: SchemaValue<Spec>): SchemaInput<Old>;
  /** Has clients warn of it, in these words if there are any. */
  readonly deprecated?: boolean | string;
  /** CEL rules for this version, over its own fields. */
  readonly rules?: readonly KindRule[];
};

/** What {@link defineKind} takes. */
export type KindOptions<
  Spec extends StandardJsonSchema,
  Status extends StandardJsonSchema,
  Scope,
  Older extends Record<keyof Older, StandardJsonSchema>,
> = {
  /** The API group, a domain such as `db.example.com`. */
  readonly group: string;
  /** The version that is stored, and that controllers see. */
  readonly version: string;
  /** In CamelCase, such as `Database`. */
  readonly kind: string;
  /** Default `"Namespaced"`. */
  readonly scope?: Scope;
  /** The plural's default follows English spelling. */
  readonly names?: {
    readonly plural?: string;
    readonly singular?: string;
    readonly shortNames?: readonly string[];
    readonly categories?: readonly string[];
  };
  /** Refinements and transforms do not reach the CRD, and never run: use `rules` or `validate`. */
  readonly spec: Spec;
  /** Its top-level fields become optional, and `observedGeneration` and `conditions` are added. */
  readonly status?: Status;
  /** Shown between Ready and Age. */
  readonly columns?: readonly KindColumn[];
  /** CEL rules for the current version. They need no webhook. */
  readonly rules?: readonly KindRule[];
  /** Lets `kubectl scale` and autoscalers work. The paths are like `.spec.replicas`. */
  readonly scale?: {
    readonly specReplicasPath: string;
    readonly statusReplicasPath: string;
    readonly labelSelectorPath?: string;
  };
  /**
   * Judges a create, or an update from `previous`, in a webhook. To refuse, return why, or throw. It is not asked about
   * an update that leaves the spec, labels and annotations alone, so a stricter rule never blocks a deletion.
   */
  validate?(
    resource: CustomResource<SchemaValue<Spec>, SchemaValue<Status>, Scope>,
    previous: CustomResource<SchemaValue<Spec>, SchemaValue<Status>, Scope> | undefined,
  ): AdmissionVerdict | Promise<AdmissionVerdict>;
  /**
   * Edits an object in place, or returns another, in a webhook. It is asked about the same writes as `validate`. The
   * schema is checked afterwards, and a new object has no uid yet.
   */
  mutate?(
    resource: CustomResource<SchemaValue<Spec>, SchemaValue<Status>, Scope>,
    previous: CustomResource<SchemaValue<Spec>, SchemaValue<Status>, Scope> | undefined,
  ): unknown;
  /** Older versions by name, converted in a webhook. */
  readonly versions?: { readonly [Name in keyof Older]: OlderVersion<Older[Name], Spec> };
};

/** {@link KindOptions} once the compiler has checked them. */
export type AnyKindOptions = KindOptions<
  StandardJsonSchema,
  StandardJsonSchema,
  string,
  Record<string, StandardJsonSchema>
>;
