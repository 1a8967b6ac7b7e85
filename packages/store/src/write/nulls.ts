import {
  childSchema,
  getIn,
  getOwn,
  isObject,
  itemSchema,
  type JsonObject,
  type Kind,
  type KubeObject,
  serverRulesOf,
} from "@deploywright/model";

/** Adds, in place, the nulls that the server writes for some absent fields, such as a condition's times. */
export function addNulls(object: KubeObject, kind: Kind): void {
  if (kind.isCustom) return;
  const { nullable } = serverRulesOf(kind);
  if (nullable) object[nullable] ??= null;
  const conditions = getIn(object, ["status", "conditions"]);
  if (!Array.isArray(conditions)) return;
  const schema = itemSchema(childSchema(childSchema(kind.schema, "status"), "conditions"));
  for (const field of schema.type === "struct" ? schema.fields.values() : []) {
    if (field.schema.type === "time")
      for (const condition of conditions as JsonObject[]) condition[field.name] ??= null;
  }
}

/** An object as validation expects it. */
export function withoutNulls(object: KubeObject, kind: Kind): KubeObject {
  const { nullable } = serverRulesOf(kind);
  return nullable && object[nullable] === null ? { ...object, [nullable]: undefined } : object;
}

/** The paths at which `input` has a null that decoding dropped. */
export function droppedNulls(input: unknown, decoded: unknown, path: string): string[] {
  if (input === null) return decoded === undefined ? [path] : [];
  if (Array.isArray(input) && Array.isArray(decoded))
    return input.flatMap((item, index) => droppedNulls(item, decoded[index], `${path}[${index}]`));
  if (!isObject(input) || !isObject(decoded)) return [];
  return Object.entries(input).flatMap(([key, value]) => droppedNulls(value, getOwn(decoded, key), `${path}.${key}`));
}
