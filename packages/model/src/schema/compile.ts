import { hashText } from "../object/hash.js";
import { clone, getOwn } from "../object/json.js";
import {
  ANY,
  type Field,
  type FieldTable,
  type RulesByType,
  type ScalarType,
  type Schema,
  type StructSchema,
  uniform,
} from "./schema.js";
import { FIELD_TABLE } from "./table.generated.js";

const ZEROS: Readonly<Record<ScalarType, unknown>> = {
  string: "",
  boolean: false,
  int32: 0,
  int64: 0,
  number: 0,
  intOrString: 0,
  quantity: "0",
  resourceAmount: "0",
  bytes: "",
  time: undefined,
  microTime: undefined,
};

const ASSIGNED_METADATA = [
  "uid",
  "resourceVersion",
  "generation",
  "creationTimestamp",
  "deletionTimestamp",
  "deletionGracePeriodSeconds",
  "selfLink",
  "managedFields",
];

const CUSTOM_ROOT = { apiVersion: "string", kind: "string", metadata: "meta.ObjectMeta always", status: "any" };

/** What the server reads a null in a list or map as. */
export function zeroOf(schema: Schema): unknown {
  if (schema.type === "list") return [];
  if (schema.type === "struct" || schema.type === "map") return {};
  return schema.type === "any" ? null : ZEROS[schema.type];
}

/** Builds the schema of one type from the generated table, a kind's own table, whose fields win, and its rules. */
export function compileType(name: string, rulesByType: RulesByType, ownTable: FieldTable = {}): StructSchema {
  const compiled = new Map<string, StructSchema>();

  function compileSchema(type: string, flags: readonly string[], use: string): Schema {
    if (type === "any") return ANY;
    if (Object.hasOwn(ZEROS, type)) return uniform({ type: type as ScalarType });
    const atomic = flags.includes("atomic");
    if (type.startsWith("{}")) return uniform({ type: "map", value: compileSchema(type.slice(2), [], use), atomic });
    if (!type.startsWith("[]")) return compileStruct(type, atomic, use);
    const valueOf = (flag: string): string | undefined =>
      flags.find((word) => word.startsWith(`${flag}=`))?.slice(flag.length + 1);
    const keys = valueOf("keys")?.split(",").sort();
    const mergeKey = valueOf("merge");
    const patchMerge = mergeKey !== undefined || flags.includes("merge");
    const item = compileSchema(type.slice(2), flags.includes("atomicItems") ? ["atomic"] : [], use);
    return uniform({ type: "list", item, keys, set: flags.includes("set"), patchMerge, mergeKey });
  }

  function compileStruct(type: string, atomic: boolean, use: string): StructSchema {
    const rulesKey = Object.hasOwn(rulesByType, use) ? use : type;
    const known = compiled.get(`${rulesKey} ${atomic}`);
    if (known) return known;
    if (!getOwn(ownTable, type) && !getOwn(FIELD_TABLE, type)) throw new Error(`The field table has no type ${type}`);
    const descriptions = { ...getOwn(FIELD_TABLE, type), ...getOwn(ownTable, type) };
    const rules = getOwn(rulesByType, rulesKey) ?? {};

    const fields = new Map<string, Field>();
    const managedNames = new Map<string, Field>();
    const defaulted: Field[] = [];
    // It is known before its fields are, as a type may contain itself.
    const struct = uniform({ type: "struct", name: type, atomic, fields, managedNames, defaulted, open: false, rules });
    compiled.set(`${rulesKey} ${atomic}`, struct);

    for (const [fieldName, description] of Object.entries(descriptions)) {
      const [fieldType = "", ...flags] = description.split(" ");
      const schema = compileSchema(fieldType, flags, `${type}.${fieldName}`);
      const always = flags.includes("always");
      const fallback = getOwn(rules.defaults, fieldName) ?? (always ? zeroOf(schema) : undefined);
      fields.set(fieldName, {
        name: fieldName,
        nameHash: hashText(fieldName),
        schema,
        zeroIsAbsent: schema.type !== "any" && !flags.includes("pointer"),
        always,
        required: flags.includes("required"),
        assigned: false,
        patchReplace: flags.includes("replace"),
        varies: typeof fallback === "function",
        fill:
          fallback === undefined || typeof fallback === "function"
            ? (fallback as Field["fill"])
            : () => clone(fallback),
      });
    }
    for (const fieldName of new Set([...Object.keys(rules.defaults ?? {}), ...fields.keys()])) {
      const field = fields.get(fieldName) ?? missingField(type, fieldName);
      if (field.fill) defaulted.push(field);
    }
    for (const field of fields.values()) managedNames.set(`f:${field.name}`, field);
    return struct;
  }

  return compileStruct(name, false, name);
}

function missingField(type: string, field: string): never {
  throw new Error(`${type} has a default for ${field}, which is not one of its fields`);
}

/** The schema of a whole object, with what only the server sets marked. Without a type name: any custom kind. */
export function compileRoot(name: string | undefined, rulesByType: RulesByType, ownTable?: FieldTable): StructSchema {
  const root = markAssigned(compileType(name ?? "Custom", rulesByType, name ? ownTable : { Custom: CUSTOM_ROOT }), [
    "status",
  ]);
  const metadata = root.fields.get("metadata") as Field;
  const schema = markAssigned(metadata.schema as StructSchema, ASSIGNED_METADATA);
  return uniform({
    ...root,
    open: name === undefined,
    fields: new Map(root.fields).set("metadata", { ...metadata, schema }),
  });
}

function markAssigned(struct: StructSchema, names: readonly string[]): StructSchema {
  const fields = new Map(struct.fields);
  for (const [name, field] of fields) if (names.includes(name)) fields.set(name, { ...field, assigned: true });
  return uniform({ ...struct, fields, defaulted: struct.defaulted.filter((field) => !names.includes(field.name)) });
}
