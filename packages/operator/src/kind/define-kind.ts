import {
  type Catalog,
  createCatalog,
  OptionChecker,
  isObject,
  type KubeObject,
  type ObjectMeta,
  type Query,
  toWire,
  unwrap,
} from "@deploywright/model";
import type { OpenApiSchema } from "../schema/openapi.js";
import type { SchemaInput, SchemaValue, StandardJsonSchema } from "../schema/standard-schema.js";
import { withServerDefaults } from "./server-defaults.js";
import { type Crd, crdOf } from "./crd.js";
import type { AnyKindOptions, CustomResource, KindOptions } from "./options.js";

/** All that is known of a defined kind. */
export type KindDetails = {
  readonly options: AnyKindOptions;
  readonly crd: Crd;
  /** Of the current version. */
  readonly schema: OpenApiSchema;
  /** With this CRD alone. */
  readonly catalog: Catalog;
};

// Under a symbol, so that `{ ...Database, labelSelector }` keeps it and JSON does not.
// It holds a function, so that a test's diff of such an object does not print the whole CRD.
const DETAILS = Symbol("kind");

/**
 * A kind made by {@link defineKind}. It is a Query that carries its type, and it can be spread into a Query, a Ref or an
 * object: `client.list(Database)`, `client.get({ ...Database, namespace, name })`.
 */
export interface KindDefinition<Resource = KubeObject, SpecInput = unknown> {
  /** The group and the current version, such as `db.example.com/v1`. */
  readonly apiVersion: string;
  /** Such as `Database`. */
  readonly kind: string;
  /** Never set. It tells the compiler what the kind's objects are. */
  readonly "~object"?: Resource;

  /** The CustomResourceDefinition. An operator's `manifests` adds the address of its conversion webhook. */
  readonly crd: KubeObject;

  /**
   * An object of this kind with its defaults, to create, or to hand to a function in a test. Only a server gives it a uid.
   *
   * @example Database.build({ namespace: "shop", name: "orders" }, { backup: true })
   */
  build(this: void, metadata: ObjectMeta, spec: SpecInput): Resource;
}

/** The type of a defined kind's objects: `ResourceOf<typeof Database>`. */
export type ResourceOf<Definition extends { readonly "~object"?: unknown }> = NonNullable<Definition["~object"]>;

/** The definition behind a query, if it was made from one. */
export function detailsOf(query: Query): KindDetails | undefined {
  return (query as { [DETAILS]?: () => KindDetails })[DETAILS]?.();
}

/**
 * Defines a custom kind by one schema, which gives its type, its CRD and its defaults.
 *
 * @throws `Invalid`, naming the path, for a schema that a CRD cannot express, or a CRD that the server would refuse.
 * @example
 * const Database = defineKind({
 *   group: "db.example.com", version: "v1", kind: "Database",
 *   spec: z.object({ replicas: z.int().min(1).default(1) }),
 *   status: z.object({ bucket: z.string() }),
 * });
 */
export function defineKind<
  Spec extends StandardJsonSchema,
  Status extends StandardJsonSchema = StandardJsonSchema,
  Scope extends "Namespaced" | "Cluster" = "Namespaced",
  Older extends Record<keyof Older, StandardJsonSchema> = Record<never, never>,
>(
  options: KindOptions<Spec, Status, Scope, Older>,
): KindDefinition<CustomResource<SchemaValue<Spec>, SchemaValue<Status>, Scope>, SchemaInput<Spec>>;
export function defineKind(options: AnyKindOptions): KindDefinition {
  checkOptions(options);
  const crd = crdOf(options);
  const catalog = unwrap(createCatalog([crd]));
  const details: KindDetails = {
    options,
    crd,
    catalog,
    schema: crd.spec.versions[0]?.schema.openAPIV3Schema as OpenApiSchema,
  };
  const query = { apiVersion: `${options.group}/${options.version}`, kind: options.kind };
  const build: KindDefinition["build"] = (metadata, spec) =>
    toWire({ ...query, metadata, spec: withServerDefaults(catalog, query, { spec }).spec }) as KubeObject;
  // Not enumerable, so that a spread leaves them behind.
  const unlisted = { crd: { value: crd }, build: { value: build } };
  return Object.freeze(
    Object.defineProperties({ ...query, [DETAILS]: () => details }, unlisted),
  ) as unknown as KindDefinition;
}

function checkOptions(options: AnyKindOptions): void {
  const check = new OptionChecker("defineKind:", "Invalid");
  if (!isObject(options)) throw check.error("its argument", "must be an object");
  for (const field of ["group", "version", "kind"] as const)
    if (typeof options[field] !== "string" || options[field] === "")
      throw check.error(field, "is required, as a string");
  for (const field of ["validate", "mutate"] as const)
    if (options[field] !== undefined && typeof options[field] !== "function")
      throw check.error(field, "must be a function");
  for (const [name, older] of Object.entries(options.versions ?? {})) {
    if (name === options.version) throw check.error(`versions.${name}`, "is the current version");
    if (typeof older?.up !== "function" || typeof older.down !== "function")
      throw check.error(`versions.${name}`, "needs the functions up and down");
  }
}
