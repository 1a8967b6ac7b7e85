import { DeploywrightError, equal, getIn, isEmpty, isObject, type JsonObject } from "@deploywright/model";
import { UNREPRESENTABLE } from "./libraries.js";
import { keywords, type OpenApiSchema, PRESERVE_UNKNOWN, type Refuse } from "./openapi.js";
import { jsonSchemaOf, type StandardJsonSchema } from "./standard-schema.js";
import { unionOf } from "./unions.js";
import { valueRulesOf } from "./value-rules.js";

type Context = {
  readonly subject: string;
  readonly vendor: string;
  readonly root: unknown;
  readonly expanding: readonly string[];
};

const UNSUPPORTED: Readonly<Record<string, string>> = {
  prefixItems: "is a tuple, and a CRD gives all of a list's items one schema",
  not: "is a negation, or can never hold",
  if: "is a conditional. Use a CEL rule",
  contains: "demands an item. Use a CEL rule",
  patternProperties: "has keys by pattern. Use a plain map and a CEL rule",
  dependentRequired: "has fields that depend on others. Use a CEL rule",
  dependentSchemas: "has fields that depend on others. Use a CEL rule",
};

/** The structural schema of an object's `spec` or `status`. Throws, by path, for what a CRD cannot express. */
export function structuralSchemaOf(schema: unknown, subject: string, field: string): OpenApiSchema {
  const root = jsonSchemaOf(schema, subject, field);
  const { vendor } = (schema as StandardJsonSchema)["~standard"];
  const structural = convert(root, field, { subject, vendor, root, expanding: [] });
  return structural.type === "object" ? structural : refuser(subject, field)("must be an object");
}

function refuser(subject: string, field: string): Refuse {
  return (problem) => {
    throw new DeploywrightError("Invalid", `${subject}: ${field} ${problem}.`, { field });
  };
}

function convert(input: unknown, path: string, context: Context): OpenApiSchema {
  const refuse: Refuse = refuser(context.subject, path);
  const node = input === true ? {} : input;
  if (!isObject(node)) refuse(Array.isArray(node) ? (UNSUPPORTED.prefixItems as string) : "can never hold");
  if (node[UNREPRESENTABLE]) refuse(`cannot be stored: ${String(node[UNREPRESENTABLE] as string).replace(/\.$/, "")}`);
  for (const [keyword, problem] of Object.entries(UNSUPPORTED)) if (node[keyword] !== undefined) refuse(problem);

  const isKept = (keyword: string): boolean =>
    ["description", "title", "default", "nullable"].includes(keyword) || keyword.startsWith("x-kubernetes-");
  const result = { ...shapeOf(node, path, context), ...keywords(node, isKept) };
  // The server would ignore it, so the field is plainly optional.
  if (result.default === null) delete result.default;
  return result;
}

function shapeOf(node: JsonObject, path: string, context: Context): OpenApiSchema {
  const refuse = refuser(context.subject, path);
  if (typeof node.$ref === "string") {
    const { $ref, ...beside } = node;
    if (context.expanding.includes($ref))
      refuse("contains itself, and a CRD has no recursion. Let that part be any JSON");
    const steps = $ref
      .split("/")
      .slice(1)
      .map((step) => decodeURIComponent(step).replaceAll("~1", "/").replaceAll("~0", "~"));
    const target = $ref.startsWith("#") ? getIn(context.root, steps) : undefined;
    if (!isObject(target)) return refuse(`refers to ${$ref}, which is not part of the schema`);
    if (isAnyJson(target, $ref)) return convert({}, path, context);
    return convert({ ...target, ...beside }, path, { ...context, expanding: [...context.expanding, $ref] });
  }

  const parts = Array.isArray(node.allOf) ? node.allOf.filter(isObject) : [];
  if (parts.some((part) => part.type ?? part.$ref ?? part.anyOf ?? part.oneOf))
    return intersectionOf(
      parts.map((part) => convert(part, path, context)),
      refuse,
    );

  const choices = choicesOf(node);
  if (choices)
    return unionOf(
      choices.map((choice) => convert(choice, path, context)),
      node.oneOf ? "oneOf" : "anyOf",
      refuse,
    );

  const rules = valueRulesOf(node, refuse);
  if (node.type === "object") return { type: "object", ...fieldsOf(node, path, context), ...rules };
  if (node.type === "array") {
    const items = convert(node.items ?? true, `${path}[*]`, context);
    const isScalar = items.type !== undefined && items.type !== "object" && items.type !== "array";
    if (node.uniqueItems && !isScalar) refuse("has unique items, which a CRD can demand only of scalars");
    return { type: "array", items, ...rules, ...(node.uniqueItems ? { "x-kubernetes-list-type": "set" } : {}) };
  }
  return node.type === undefined
    ? { [PRESERVE_UNKNOWN]: true, nullable: true }
    : { type: node.type as string, ...rules };
}

/** Whether a schema is the recursive spelling of any JSON value, as `z.json()` is. */
function isAnyJson({ anyOf }: JsonObject, $ref: string): boolean {
  const has = (test: (choice: JsonObject) => boolean): boolean =>
    Array.isArray(anyOf) && anyOf.filter(isObject).some(test);
  return (
    ["string", "number", "boolean"].every((type) => has((choice) => equal(choice, { type }))) &&
    ["items", "additionalProperties"].every((keyword) => has((choice) => equal(choice[keyword], { $ref })))
  );
}

/** The choices of a union, in any of its spellings. */
function choicesOf(node: JsonObject): unknown[] | undefined {
  const listed = node.oneOf ?? node.anyOf;
  const { default: _, ...rest } = node;
  if (Array.isArray(listed))
    return listed.map((choice) => (node.type && isObject(choice) ? { type: node.type, ...choice } : choice));
  const values = node.const === undefined ? node.enum : [node.const];
  const isUntyped = node.type === undefined || Array.isArray(node.type);
  if (Array.isArray(values) && isUntyped) return values.map((value) => ({ type: typeOf(value), enum: [value] }));
  return Array.isArray(node.type) ? node.type.map((type: unknown) => ({ ...rest, type })) : undefined;
}

function typeOf(value: unknown): string {
  if (value === null) return "null";
  return Number.isInteger(value) ? "integer" : typeof value;
}

function fieldsOf(node: JsonObject, path: string, context: Context): OpenApiSchema {
  const refuse = refuser(context.subject, path);
  const { additionalProperties: others, propertyNames: keys = {} } = node;
  let declared = isObject(node.properties) ? Object.entries(node.properties) : [];
  const allowedKeys = getIn(keys, ["enum"]);
  if (Array.isArray(allowedKeys)) declared = allowedKeys.map((name) => [String(name), others ?? true]);
  else if (!isEmpty(keywords(keys as JsonObject, (keyword) => keyword !== "type")))
    refuse("has rules for its keys, which a CRD cannot state. Use plain keys and a CEL rule");

  const properties = declared.map(([name, field]) => [name, convert(field, `${path}.${name}`, context)] as const);
  const defaulted = new Set(properties.filter(([, field]) => field.default !== undefined).map(([name]) => name));
  const required = ((node.required ?? []) as string[]).filter((name) => !defaulted.has(name));
  const fixed = {
    ...(properties.length > 0 ? { properties: Object.fromEntries(properties) } : {}),
    ...(required.length > 0 ? { required } : {}),
  };
  // ArkType spells "object", which takes any fields, as an object that has none.
  const listsItsFields = context.vendor === "arktype" ? properties.length > 0 : node.properties !== undefined;
  if (allowedKeys || others === false || (others === undefined && listsItsFields)) return fixed;
  if (others === undefined || others === true || equal(others, {})) return { ...fixed, [PRESERVE_UNKNOWN]: true };
  if (properties.length > 0)
    refuse("has both fixed fields and a schema for all others, and a CRD takes only one of the two");
  return { ...fixed, additionalProperties: convert(others, `${path}[*]`, context) };
}

function intersectionOf(parts: readonly OpenApiSchema[], refuse: Refuse): OpenApiSchema {
  if (parts.length === 1) return parts[0] as OpenApiSchema;
  const fields = parts.flatMap(({ properties = {} }) => Object.entries(properties));
  const properties = Object.fromEntries(fields);
  const isPlain = (part: OpenApiSchema): boolean =>
    part.type === "object" &&
    Object.keys(part).every((keyword) => ["type", "properties", "required", "description"].includes(keyword));
  if (!parts.every(isPlain) || fields.some(([name, field]) => !equal(properties[name], field)))
    refuse("is an intersection, which a CRD can state only of objects with different fields");
  const required = [...new Set(parts.flatMap((part) => part.required ?? []))];
  return { type: "object", properties, ...(required.length > 0 ? { required } : {}) };
}
