import type { JsonObject } from "../object/json.js";

export type ScalarType =
  | "string"
  | "boolean"
  | "int32"
  | "int64"
  | "number"
  | "intOrString"
  | "quantity"
  | "resourceAmount"
  | "bytes"
  | "time"
  | "microTime";

/** What is known of a value. `any` is a custom kind's body, or a field that the table lacks. */
export type Schema = LeafSchema<ScalarType> | LeafSchema<"any"> | ListSchema | MapSchema | StructSchema;

type LeafSchema<Type> = { readonly type: Type; readonly custom?: CustomTraits | undefined };

/**
 * Marks a schema that comes from a CRD. Such a value is kept as it was written, zeros included. It may be null, or of
 * another type than the schema says: that is a fault for validation to find, and a stored object can have it.
 */
export type CustomTraits = {
  readonly nullable: boolean;
  /** What takes the place of a null that is not allowed. It has the defaults beneath it. */
  readonly default: unknown;
  /** What the schema does not describe is kept. */
  readonly preservesUnknown: boolean;
};

export type ListSchema = {
  readonly type: "list";
  readonly item: Schema;
  /** The fields that name an item, in alphabetical order. Without them we treat the list as one value. */
  readonly keys: readonly string[] | undefined;
  /** managedFields tracks each member by its value. */
  readonly set: boolean;
  /** A strategic merge patch merges the list, and does not replace it: by `mergeKey`, or without one by value. */
  readonly patchMerge?: boolean | undefined;
  /** It need not be all of `keys`: ports merge by their number alone. */
  readonly mergeKey?: string | undefined;
  readonly custom?: CustomTraits | undefined;
};

/** `atomic`: managedFields gives the whole value to one owner. */
export type MapSchema = {
  readonly type: "map";
  readonly value: Schema;
  readonly atomic: boolean;
  readonly custom?: CustomTraits | undefined;
};

export type StructSchema = {
  readonly type: "struct";
  readonly name: string;
  readonly atomic: boolean;
  readonly fields: ReadonlyMap<string, Field>;
  /** The same fields by their names in managedFields, such as `f:image`. */
  readonly managedNames: ReadonlyMap<string, Field>;
  /** The fields that have a default, in the order in which they are filled. */
  readonly defaulted: readonly Field[];
  /** Any field is expected: the root of a kind without a schema, or an object that preserves unknown fields. */
  readonly open: boolean;
  readonly rules: TypeRules;
  readonly custom?: CustomTraits | undefined;
};

export type Field = {
  readonly name: string;
  readonly nameHash: number;
  readonly schema: Schema;
  /** false, 0, "" or an empty list or map means the same as no value. */
  readonly zeroIsAbsent: boolean;
  /** The server writes the field even when it is zero. */
  readonly always: boolean;
  readonly required: boolean;
  /** Only the server sets it: status, and metadata such as uid. */
  readonly assigned: boolean;
  /** A strategic merge patch replaces its value whole. */
  readonly patchReplace?: boolean | undefined;
  /** Its default depends on the fields beside it. */
  readonly varies: boolean;
  /** The default, given the fields beside it; undefined where none applies. */
  readonly fill: ((parent: JsonObject) => unknown) | undefined;
};

/** What the server does to one type that its OpenAPI does not say. Declare them with {@link typeRules}. */
export type TypeRules<T = JsonObject> = {
  /** Rewrites other spellings into the stored one. It sets the value's own fields and edits nothing beneath them. */
  readonly beforeDefaults?: (value: T) => void;
  /** Values, or functions of the fields beside them, filled in this order. */
  readonly defaults?: Readonly<
    Record<string, ((value: T) => unknown) | string | number | boolean | JsonObject | readonly unknown[]>
  >;
  /** True or false may stand in its place. */
  readonly orBoolean?: boolean;
  /** Fields that always equal their default, whoever wrote them last. */
  readonly mirrors?: readonly string[];
  /** Fields that cannot coexist. */
  readonly oneOf?: readonly string[];
  /** Fields that are allowed only beside certain others. */
  readonly onlyWhen?: Readonly<Record<string, (value: T) => boolean>>;
  /** Fields that the value cannot stand without, beyond those that OpenAPI requires. */
  readonly essential?: readonly string[];
  /** For a keyed list: the ids of its items that the rest of the value refers to. */
  readonly referenced?: Readonly<Record<string, (value: T) => readonly string[]>>;
};

/** Rules by type name, or by `Type.field` for one use of a type. */
export type RulesByType = Readonly<Record<string, TypeRules>>;

/** Lets rules be written against the type that the schema has already checked. */
export function typeRules<T = JsonObject>(rules: TypeRules<T>): TypeRules {
  return rules as TypeRules;
}

/**
 * Types by name; each maps its fields to a description such as `"[]EnvVar keys=name"`.
 *
 * A description is a type (a scalar, `any`, a name in the table, `[]T` or `{}T`) and then any of:
 * `pointer` (zero or empty is a value of its own), `always`, `required`, `atomic`, `set`, `keys=a,b`,
 * `atomicItems`, and for a strategic merge patch `merge`, `merge=key` and `replace`.
 */
export type FieldTable = Readonly<Record<string, Readonly<Record<string, string>>>>;

/** What discovery says of a kind, and its root type in the field table. */
export type Resource = {
  readonly plural: string;
  readonly namespaced: boolean;
  readonly hasStatus: boolean;
  readonly hasScale?: boolean;
  readonly shortNames?: readonly string[];
  readonly categories?: readonly string[];
  readonly type: string;
};

/** Gives every schema and every set of rules the same properties in the same order, which keeps the walks over them fast. */
export function uniform<S extends Schema>(schema: S): S {
  const {
    type,
    item,
    keys,
    set,
    patchMerge,
    mergeKey,
    value,
    atomic,
    name,
    fields,
    managedNames,
    defaulted,
    open,
    rules,
    custom,
  } = schema as JsonObject;
  const { beforeDefaults, defaults, orBoolean, mirrors, oneOf, onlyWhen, essential, referenced } = (rules ??
    {}) as TypeRules;
  const sameRules = {
    beforeDefaults,
    defaults,
    orBoolean,
    mirrors,
    oneOf,
    onlyWhen,
    essential,
    referenced,
  } satisfies Record<keyof TypeRules, unknown>;
  // A property that is added to a type above, and not here, is a compile error.
  return {
    type,
    item,
    keys,
    set,
    patchMerge,
    mergeKey,
    value,
    atomic,
    name,
    fields,
    managedNames,
    defaulted,
    open,
    rules: sameRules,
    custom,
  } satisfies Record<keyof ListSchema | keyof MapSchema | keyof StructSchema, unknown> as unknown as S;
}

export const ANY: Schema = /* @__PURE__ */ uniform({ type: "any" });

/** The schema of items that share a key, which count as one value. */
export function unkeyed(list: Schema): Schema {
  return list.type === "list" ? uniform({ ...list, keys: undefined }) : list;
}

/** The schema of a field or map key. */
export function childSchema(schema: Schema, key: string): Schema {
  if (schema.type === "struct") return schema.fields.get(key)?.schema ?? ANY;
  return schema.type === "map" ? schema.value : ANY;
}

/** The schema of a list's items. */
export function itemSchema(schema: Schema): Schema {
  return schema.type === "list" ? schema.item : ANY;
}

/** What is known of one field of a struct. */
export function fieldIn(schema: Schema, key: string): Field | undefined {
  return schema.type === "struct" ? schema.fields.get(key) : undefined;
}

/** The fields that a struct cannot stand without. */
export function essentialFields(schema: Schema): string[] {
  if (schema.type !== "struct") return [];
  const required = [...schema.fields.values()].filter((field) => field.required).map((field) => field.name);
  return [...required, ...(schema.rules.essential ?? [])];
}

/** Whether a value is the zero that a plain field cannot tell from no value. */
export function isZero(value: unknown): boolean {
  return value === "" || value === 0 || value === false || (Array.isArray(value) && value.length === 0);
}
