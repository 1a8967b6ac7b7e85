import { getOwn } from "../../object/json.js";

/** The parts of a CRD's JSON schema that decide how a rule sees a value. */
export type CelSchema = {
  readonly type?: string;
  readonly format?: string;
  readonly nullable?: boolean;
  readonly properties?: Readonly<Record<string, CelSchema>>;
  readonly additionalProperties?: CelSchema | boolean;
  readonly items?: CelSchema;
  readonly "x-kubernetes-int-or-string"?: boolean;
  readonly "x-kubernetes-embedded-resource"?: boolean;
  readonly "x-kubernetes-list-type"?: string;
  readonly "x-kubernetes-list-map-keys"?: readonly string[];
};

const STRING: CelSchema = { type: "string" };
const METADATA: CelSchema = { type: "object", properties: { name: STRING, generateName: STRING } };

/** The schema of a property. Every resource has a type and a name, whether or not its schema says so. */
export function propertySchema(schema: CelSchema, name: string): CelSchema | undefined {
  const declared = getOwn(schema.properties, name);
  if (!schema["x-kubernetes-embedded-resource"]) return declared;
  if (name === "apiVersion" || name === "kind") return STRING;
  if (name !== "metadata") return declared;
  // The rest of metadata is hidden, unless the schema spells out all four fields itself.
  const { apiVersion, kind } = schema.properties ?? {};
  const isSpelledOut = apiVersion && kind && declared?.properties?.name && declared.properties.generateName;
  return isSpelledOut ? declared : METADATA;
}

/** The schema of a map's values. Undefined for an object with properties. */
export function valueSchema({ additionalProperties }: CelSchema): CelSchema | undefined {
  return typeof additionalProperties === "object" ? additionalProperties : undefined;
}

const ESCAPES = new Map([
  ["underscores", "__"],
  ["dot", "."],
  ["dash", "-"],
  ["slash", "/"],
]);
const KEYWORD =
  /^__(true|false|null|in|as|break|const|continue|else|for|function|if|import|let|loop|package|namespace|return|var|void|while)__$/;

/** The property that a rule means by a name such as `a__dash__b` or `__namespace__`. */
export function unescapeName(name: string): string {
  if (!name.includes("__")) return name;
  return KEYWORD.exec(name)?.[1] ?? name.replace(/__([^_]+)__/g, (escape, word: string) => ESCAPES.get(word) ?? escape);
}
