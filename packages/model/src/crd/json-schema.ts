import type { ValidationRule } from "../cel/index.js";

/**
 * A node of a CRD's schema, with its keywords' types checked and its prose left out. It is a class so that all nodes
 * have one shape, which keeps the walks over them fast.
 */
export class JsonSchema {
  type: string | undefined = undefined;
  format: string | undefined = undefined;
  nullable: boolean | undefined = undefined;
  default: unknown = undefined;
  declared: Properties | undefined = undefined;
  additionalProperties: JsonSchema | boolean | undefined = undefined;
  items: JsonSchema | undefined = undefined;
  required: readonly string[] | undefined = undefined;
  enum: readonly unknown[] | undefined = undefined;
  pattern: string | undefined = undefined;
  bounds: Bounds | undefined = undefined;
  junctors: Junctors | undefined = undefined;
  "x-kubernetes-preserve-unknown-fields": boolean | undefined = undefined;
  "x-kubernetes-embedded-resource": boolean | undefined = undefined;
  "x-kubernetes-int-or-string": boolean | undefined = undefined;
  "x-kubernetes-list-type": string | undefined = undefined;
  "x-kubernetes-list-map-keys": readonly string[] | undefined = undefined;
  "x-kubernetes-map-type": string | undefined = undefined;
  "x-kubernetes-validations": readonly ValidationRule[] | undefined = undefined;

  /** It has no prototype, so any key can be looked up. */
  get properties(): Readonly<Record<string, JsonSchema>> | undefined {
    const { declared } = this;
    return declared && (declared.byName ??= indexByName(declared));
  }
}

/** Two lists cost far less to build than an object, and most are never looked into. */
export type Properties = {
  readonly names: readonly string[];
  readonly schemas: readonly JsonSchema[];
  byName: Readonly<Record<string, JsonSchema>> | undefined;
};

function indexByName({ names, schemas }: Properties): Record<string, JsonSchema> {
  const byName = Object.create(null) as Record<string, JsonSchema>;
  names.forEach((name, index) => (byName[name] = schemas[index]!));
  return byName;
}

/** Most nodes have none of these, so they are kept apart. */
export type Bounds = {
  minimum?: number;
  maximum?: number;
  exclusiveMinimum?: boolean;
  exclusiveMaximum?: boolean;
  multipleOf?: number;
  minLength?: number;
  maxLength?: number;
  minItems?: number;
  maxItems?: number;
  minProperties?: number;
  maxProperties?: number;
};

/** The keywords that combine other schemas. Those may only validate values: they give no structure. */
export type Junctors = {
  allOf?: readonly JsonSchema[];
  anyOf?: readonly JsonSchema[];
  oneOf?: readonly JsonSchema[];
  not?: JsonSchema;
};

/** The schema of a map's values, if the node is a map. */
export function valuesOf({ additionalProperties }: JsonSchema): JsonSchema | undefined {
  return typeof additionalProperties === "object" ? additionalProperties : undefined;
}

/** The schema of one key of an object. */
export function propertyOf(schema: JsonSchema, key: string): JsonSchema | undefined {
  return schema.properties?.[key] ?? valuesOf(schema);
}

/** The keys of a list whose items are told apart by some of their fields. */
export function mapKeysOf(schema: JsonSchema): readonly string[] | undefined {
  return schema["x-kubernetes-list-type"] === "map" ? schema["x-kubernetes-list-map-keys"] : undefined;
}

/** What every whole object has, whether or not its schema says so. */
export function isMetaField(key: string): boolean {
  return key === "apiVersion" || key === "kind" || key === "metadata";
}
